#pragma once

#include <cstdint>

#include "trencadis/types.hpp"

namespace trencadis {

/// The layout of a floating-point type. All of them, fp8 too, have infinities and NaNs as in IEEE 754.
struct FloatFormat {
  unsigned exponent_bits;
  unsigned mantissa_bits;

  [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] constexpr std::uint32_t sign() const { return 1U << (exponent_bits + mantissa_bits); }
  [[nodiscard]] constexpr std::uint32_t mantissa() const { return (1U << mantissa_bits) - 1; }
  [[nodiscard]] constexpr std::uint32_t infinity() const { return sign() - 1 - mantissa(); }
  [[nodiscard]] constexpr std::uint32_t nan() const { return sign() - 1; }
};

constexpr FloatFormat float_format(DType type) {
  switch (type) {
    case DType::bf16: return {8, 7};
    case DType::f16: return {5, 10};
    case DType::f8: return {4, 3};
    case DType::h8: return {5, 2};
    default: return {8, 23};
  }
}

constexpr bool is_signed_integer(DType type) {
  return type == DType::i8 || type == DType::i16 || type == DType::i32 || type == DType::i64;
}

constexpr DType integer_type(std::size_t bytes, bool is_signed) {
  if (bytes == 4) return is_signed ? DType::i32 : DType::u32;
  if (bytes == 2) return is_signed ? DType::i16 : DType::u16;
  return is_signed ? DType::i8 : DType::u8;
}

}  // namespace trencadis
