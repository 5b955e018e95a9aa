#include "support/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <format>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include "trencadis/error.hpp"

namespace trencadis {
namespace fs = std::filesystem;
namespace {

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

std::string read_file(const fs::path& path, std::size_t limit) {
  const auto failure = [&] {
    return InputError(std::format("cannot read {}: {}", path.string(), last_error()));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw failure();

  std::string bytes;
  std::array<char, 16384> block{};
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw failure();
    if (bytes.size() > limit) {
      throw InputError(std::format("{} is larger than the limit of {} MiB", path.string(), limit >> 20));
    }
  }
  return bytes;
}

PendingFile::PendingFile(const fs::path& path) : path_(path) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    if (exists && ::access(path.c_str(), W_OK) != 0) fail();
    if (exists) path_ = fs::canonical(path);  // Replace a link's target, not the link.
    temporary_ =
        path_.parent_path() / std::format(".trencadis-{}-{:08x}", ::getpid(), std::random_device()());
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         exists ? old.st_mode & 0777 : 0666);
  }
  if (descriptor_ < 0) fail();
}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void PendingFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void PendingFile::commit() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
  if (!temporary_.empty() && ::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  temporary_.clear();
}

void PendingFile::fail() const {
  throw InputError(std::format("cannot write {}: {}", path_.string(), last_error()));
}

void write_file(const fs::path& path, std::string_view bytes) {
  PendingFile file(path);
  file.append(bytes);
  file.commit();
}

void check_distinct(const fs::path& source, const fs::path& output) {
  std::error_code one_is_missing;
  if (fs::equivalent(source, output, one_is_missing)) {
    throw InputError(std::format("the output {} would replace the kernel's own file", output.string()));
  }
}

}  // namespace trencadis
