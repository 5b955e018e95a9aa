#include "support/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernel/float_format.h"

namespace trencadis {
namespace {

std::uint32_t encode_narrow(double value, FloatFormat format) {
  if (std::isnan(value)) return format.nan();
  const std::uint32_t sign = std::signbit(value) ? format.sign() : 0;
  const int exponent = std::max(value == 0 ? -format.bias() : std::ilogb(value), 1 - format.bias());
  if (exponent > format.bias()) return sign | format.infinity();
  const double exact = std::ldexp(std::abs(value), static_cast<int>(format.mantissa_bits) - exponent);
  // The leading one of a normal number carries into the exponent field, which is why that is one short.
  const auto significand = static_cast<std::uint32_t>(exact - std::remainder(exact, 1));
  return sign |
         ((static_cast<std::uint32_t>(exponent + format.bias() - 1) << format.mantissa_bits) + significand);
}

double decode_float(std::uint32_t bits, FloatFormat format) {
  const std::uint32_t magnitude = bits & (format.sign() - 1);
  const int field = static_cast<int>(magnitude >> format.mantissa_bits);
  const std::uint32_t significand = (bits & format.mantissa()) | (field != 0 ? format.mantissa() + 1 : 0);
  double value =
      std::ldexp(significand, std::max(field, 1) - format.bias() - static_cast<int>(format.mantissa_bits));
  if (magnitude >= format.infinity()) value = magnitude == format.infinity() ? INFINITY : NAN;
  return (bits & format.sign()) != 0 ? -value : value;
}

int bits_in(DType type) { return type == DType::boolean ? 1 : static_cast<int>(8 * size_of(type)); }

}  // namespace

std::optional<std::uint64_t> encode(double value, DType type) {
  if (type == DType::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (is_float(type)) return encode_narrow(value, float_format(type));
  const double end = std::ldexp(1, bits_in(type) - (is_signed_integer(type) ? 1 : 0));
  if (value != std::trunc(value) || value >= end || value < (is_signed_integer(type) ? -end : 0))
    return std::nullopt;
  return value < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value))
                   : static_cast<std::uint64_t>(value);
}

double decode(std::uint64_t bits, DType type) {
  if (type == DType::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (is_float(type)) return decode_float(static_cast<std::uint32_t>(bits), float_format(type));
  const int unused = 64 - bits_in(type);
  if (is_signed_integer(type))
    return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  return static_cast<double>(bits << unused >> unused);
}

std::uint32_t repeat_in_word(std::uint64_t bits, DType type) {
  switch (size_of(type)) {
    case 1: return static_cast<std::uint8_t>(bits) * 0x01010101U;
    case 2: return static_cast<std::uint16_t>(bits) * 0x00010001U;
    default: return static_cast<std::uint32_t>(bits);
  }
}

}  // namespace trencadis
