#include "codegen/maths/maths.h"
#include "codegen/numerics.h"

namespace trencadis::codegen::maths {

/// Exact: a long division of the mantissas, in steps whose quotients an f32 holds.
Val mod(Val x, Val y) {
  constexpr int step_bits = 20;
  constexpr int most_steps = 13;  // Enough for any two exponents.
  constexpr std::uint32_t one = 0x3f800000;
  constexpr std::uint32_t exponent_mask = 0x7f800000;
  const auto mantissa = [](Val value) {
    return ((value.as_int() & ((1 << mantissa_bits) - 1)) | one).as_f32();
  };
  const Val divisor = mantissa(y);
  const Val inverse = y.like(1) / divisor;
  const Val unit = y.as_int() & exponent_mask;

  Val rest = mantissa(x);
  Val gap = max((x.as_int() & exponent_mask) - unit, 0);  // Held where an exponent would be.
  const auto step = [&] {
    const Val taken = min(gap, step_bits << mantissa_bits);
    gap = gap - taken;
    rest = rest * (taken + one).as_f32();
    rest = fma(-round_to_whole(rest * inverse, Rounding::nearest_even), divisor, rest);
  };
  step();
  const Val after_one_step = rest;
  rest = branch(
      anywhere(nonzero(gap)),
      [&] {
        for (int steps = 1; steps < most_steps; ++steps) step();
        return Parts{rest};
      },
      [&] { return Parts{after_one_step}; })[0];

  const Val size =
      select(less(abs(x), abs(y)), x * 1, select(less(rest, 0), rest + divisor, rest) * unit.as_f32());
  return select(less(abs(x), infinity) & greater(abs(y), 0), with_sign_of(size, x), not_a_number);
}

}  // namespace trencadis::codegen::maths
