#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace trencadis {

/// Throws InputError if the file cannot be read or is longer than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// New contents for a file, held under a temporary name so that the old contents stay whole until `commit`.
/// A path that is not a regular file, such as /dev/stdout, is written directly. Failures throw InputError.
class PendingFile {
 public:
  explicit PendingFile(const std::filesystem::path& path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  void append(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Throws InputError if writing `output` would destroy `source`.
void check_distinct(const std::filesystem::path& source, const std::filesystem::path& output);

}  // namespace trencadis
