#include "trencadis/types.hpp"

#include <array>
#include <format>
#include <span>

namespace trencadis {
namespace {

constexpr std::array dtype_names{"f32", "bf16", "f16", "f8", "h8",   "i32", "u32",
                                 "i16", "u16",  "i8",  "u8", "bool", "i64", "u64"};
constexpr std::array<std::size_t, dtype_names.size()> dtype_sizes{4, 2, 2, 1, 1, 4, 4, 2, 2, 1, 1, 1, 8, 8};
constexpr std::array arch_names{"gaudi", "gaudi2", "gaudi3"};

template <class Enum>
Enum parse(std::span<const char* const> names, const std::string& name, const char* what) {
  std::string choices;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) return static_cast<Enum>(i);
    choices += std::format("{}{}", i == 0 ? "" : ", ", names[i]);
  }
  throw InputError(std::format("unknown {} '{}'; choose from {}", what, name, choices));
}

}  // namespace

const char* name_of(DType type) { return dtype_names.at(static_cast<std::size_t>(type)); }
const char* name_of(Arch arch) { return arch_names.at(static_cast<std::size_t>(arch)); }
std::size_t size_of(DType type) { return dtype_sizes.at(static_cast<std::size_t>(type)); }
bool is_float(DType type) { return type <= DType::h8; }

DType parse_dtype(const std::string& name) { return parse<DType>(dtype_names, name, "type"); }
Arch parse_arch(const std::string& name) { return parse<Arch>(arch_names, name, "generation"); }

const char* version() { return TRENCADIS_VERSION; }

}  // namespace trencadis
