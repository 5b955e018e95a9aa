#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trencadis::tools {

/// The Python dictionary at the head of a `.npy` file.
struct NpyHeader {
  std::string descr;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;

  /// Throws InputError.
  static NpyHeader parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

}  // namespace trencadis::tools
