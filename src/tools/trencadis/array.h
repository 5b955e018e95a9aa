#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trencadis/tensor.hpp"

namespace trencadis::tools {

/// A dense array in C order.
struct Array {
  /// Nothing for float64, which files hold but kernels cannot use.
  std::optional<DType> type;
  std::vector<std::int64_t> shape;
  Buffer memory;

  /// Zeros. Throws InputError if the shape is absurd.
  static Array zeros(std::optional<DType> type, const std::vector<std::int64_t>& shape);

  [[nodiscard]] std::size_t element_bytes() const { return type ? size_of(*type) : sizeof(double); }
  [[nodiscard]] std::size_t size() const { return memory.size() / element_bytes(); }
  [[nodiscard]] char* bytes() const { return static_cast<char*>(memory.data()); }
  [[nodiscard]] std::uint64_t bits(std::size_t index) const;
  [[nodiscard]] double value(std::size_t index) const;
};

/// Floats are rounded to nearest. Throws InputError for a value that an integer type cannot hold.
Array convert(const Array& array, DType type);

/// Such as "128x256".
std::string shape_text(const std::vector<std::int64_t>& shape);

struct Comparison {
  bool passed;
  std::string report;
};

/// The arrays must have one type and shape. Integers must be equal, and a NaN never passes.
Comparison compare(const Array& actual, const Array& expected, std::uint64_t allowed_ulps);

}  // namespace trencadis::tools
