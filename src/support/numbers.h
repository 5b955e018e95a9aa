#pragma once

#include <cstdint>
#include <optional>

#include "trencadis/types.hpp"

namespace trencadis {

/// The bits of `value` as a `type`. A float is rounded to nearest. An integer must fit exactly, or there are
/// none.
std::optional<std::uint64_t> encode(double value, DType type);

double decode(std::uint64_t bits, DType type);

/// The low bits of an element, repeated to fill a word.
std::uint32_t repeat_in_word(std::uint64_t bits, DType type);

}  // namespace trencadis
