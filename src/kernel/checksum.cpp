#include "kernel/checksum.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace trencadis {
namespace {

std::string hash(std::string_view bytes) {
  const auto result = llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes));
  return {result.begin(), result.end()};
}

}  // namespace

std::string digest(std::string_view bytes) { return llvm::toHex(hash(bytes), /*LowerCase=*/true); }

std::string seal(std::string bytes) {
  bytes += hash(bytes);
  return bytes;
}

std::optional<std::string_view> unseal(std::string_view sealed) {
  if (sealed.size() < LLVM_BLAKE3_OUT_LEN) return std::nullopt;
  const std::string_view bytes = sealed.substr(0, sealed.size() - LLVM_BLAKE3_OUT_LEN);
  if (hash(bytes) != sealed.substr(bytes.size())) return std::nullopt;
  return bytes;
}

}  // namespace trencadis
