#include "tools/trencadis/array.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <format>

#include "kernel/float_format.h"
#include "support/numbers.h"

namespace trencadis::tools {
namespace {

std::string position_text(const Array& array, std::size_t index) {
  std::string text;
  for (auto size = array.shape.rbegin(); size != array.shape.rend(); ++size) {
    text = std::format("{}{}{}", index % *size, text.empty() ? "" : ", ", text);
    index /= *size;
  }
  return "[" + text + "]";
}

/// Floats in order on a line of integers, with both zeros at 0.
std::int64_t rank_of(std::uint64_t bits, FloatFormat format) {
  const auto magnitude = static_cast<std::int64_t>(bits & (format.sign() - 1));
  return (bits & format.sign()) != 0 ? -magnitude : magnitude;
}

}  // namespace

Array Array::zeros(std::optional<DType> type, const std::vector<std::int64_t>& shape) {
  std::int64_t bytes = type ? static_cast<std::int64_t>(size_of(*type)) : 8;
  for (const std::int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes))
      throw InputError(std::format("the shape {} is impossible", shape_text(shape)));
  }
  return {type, shape, Buffer(bytes, Device("cpu"))};
}

std::uint64_t Array::bits(std::size_t index) const {
  std::uint64_t element = 0;
  std::memcpy(&element, bytes() + index * element_bytes(), element_bytes());
  return element;
}

double Array::value(std::size_t index) const {
  return type ? decode(bits(index), *type) : std::bit_cast<double>(bits(index));
}

Array convert(const Array& array, DType type) {
  if (array.type == type) return array;
  Array converted = Array::zeros(type, array.shape);
  const std::size_t element_bytes = size_of(type);
  for (std::size_t index = 0, size = array.size(); index < size; ++index) {
    const auto bits = encode(array.value(index), type);
    if (!bits) {
      throw InputError(std::format("element {} is {}, which is not a value of type {}",
                                   position_text(array, index), array.value(index), name_of(type)));
    }
    std::memcpy(converted.bytes() + index * element_bytes, &*bits, element_bytes);
  }
  return converted;
}

std::string shape_text(const std::vector<std::int64_t>& shape) {
  std::string text;
  for (const std::int64_t size : shape) text += std::format("{}{}", text.empty() ? "" : "x", size);
  return text.empty() ? "()" : text;
}

Comparison compare(const Array& actual, const Array& expected, std::uint64_t allowed_ulps) {
  const DType type = actual.type.value_or(DType::u64);
  std::size_t failures = 0;
  std::size_t first_failure = 0;
  std::uint64_t worst = 0;
  for (std::size_t index = 0, size = actual.size(); index < size; ++index) {
    bool passes = actual.bits(index) == expected.bits(index);
    if (is_float(type)) {
      const FloatFormat format = float_format(type);
      const std::int64_t got = rank_of(actual.bits(index), format);
      const std::int64_t wanted = rank_of(expected.bits(index), format);
      const std::int64_t largest = std::max(std::abs(got), std::abs(wanted));
      const auto ulps = static_cast<std::uint64_t>(std::abs(got - wanted));
      passes = largest < format.infinity() ? ulps <= allowed_ulps : passes && largest == format.infinity();
      if (passes) worst = std::max(worst, ulps);
    }
    if (!passes && failures++ == 0) first_failure = index;
  }
  if (failures == 0) {
    return {true, std::format("all {} elements match{}", actual.size(),
                              worst == 0 ? " exactly" : std::format(" within {} ULP", worst))};
  }
  const auto text = [&](const Array& array) {
    const double value = array.value(first_failure);
    return is_float(type) ? std::format("{}", static_cast<float>(value)) : std::format("{:.0f}", value);
  };
  return {false,
          std::format("{} of {} elements differ{}; the first is {}, which is {} and should be {}", failures,
                      actual.size(),
                      is_float(type) ? std::format(" by more than {} ULP or are NaN", allowed_ulps) : "",
                      position_text(actual, first_failure), text(actual), text(expected))};
}

}  // namespace trencadis::tools
