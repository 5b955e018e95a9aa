#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "trencadis/error.hpp"

namespace trencadis {

constexpr int max_rank = 5;
constexpr int max_tensors = 16;
constexpr int max_scalars = 256;

/// The type of a tensor's elements or of a scalar parameter. f8 is 1-4-3 and h8 is 1-5-2.
enum class DType : std::uint8_t { f32, bf16, f16, f8, h8, i32, u32, i16, u16, i8, u8, boolean, i64, u64 };

/// The generation of Gaudi whose language a kernel is written in.
enum class Arch : std::uint8_t { gaudi, gaudi2, gaudi3 };

TRENCADIS_API const char* name_of(DType type);
TRENCADIS_API const char* name_of(Arch arch);
TRENCADIS_API std::size_t size_of(DType type);
TRENCADIS_API bool is_float(DType type);

/// These throw InputError, with the valid names, for any other text.
TRENCADIS_API DType parse_dtype(const std::string& name);
TRENCADIS_API Arch parse_arch(const std::string& name);

/// One parameter of a kernel's `main`.
struct Parameter {
  std::string name;
  bool is_tensor = false;
  DType scalar_type = DType::i32;
};

struct CompileOptions {
  Arch arch = Arch::gaudi2;
  std::string entry = "main";
  /// Preprocessor and warning flags, each in one word: -Idir, -DNAME=1, -UNAME, -Wall, -xc++.
  std::vector<std::string> flags;
};

TRENCADIS_API const char* version();

}  // namespace trencadis
