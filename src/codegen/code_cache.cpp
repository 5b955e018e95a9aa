#include "codegen/code_cache.h"

#include <atomic>
#include <cstdio>
#include <format>

#include "codegen/build_id.h"
#include "kernel/checksum.h"
#include "kernel/object.h"
#include "support/files.h"

namespace trencadis::codegen {
namespace fs = std::filesystem;
namespace {

std::optional<std::string> read_entry(const fs::path& path) {
  try {
    const std::string sealed = read_file(path, max_object_bytes);
    return std::optional<std::string>(unseal(sealed));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void write_entry(const fs::path& path, const std::string& contents) {
  std::error_code error;
  // Entries are run as code, so the folder is its owner's alone.
  if (fs::create_directories(path.parent_path(), error))
    fs::permissions(path.parent_path(), fs::perms::owner_all, error);
  if (error)
    throw InputError(std::format("cannot create {}: {}", path.parent_path().string(), error.message()));
  write_file(path, seal(contents));
}

}  // namespace

std::string CodeCache::get(std::initializer_list<std::string_view> key,
                           const std::function<std::string()>& compile) const {
  if (folder.empty()) return compile();
  std::string identity = build_id;
  for (const std::string_view piece : key) identity += digest(piece);
  const fs::path path = folder / digest(identity);
  if (auto found = read_entry(path)) return *std::move(found);

  std::string code = compile();
  try {
    write_entry(path, code);
  } catch (const InputError& error) {
    const std::string message = std::format(
        "the code cache is not usable: {}; set TRENCADIS_CACHE_DIR to another folder, or to 'off'",
        error.what());
    if (is_required) throw InputError(message);
    static std::atomic_flag has_warned;
    if (!has_warned.test_and_set())
      std::fputs(std::format("trencadis: warning: {}\n", message).c_str(), stderr);
  }
  return code;
}

}  // namespace trencadis::codegen
