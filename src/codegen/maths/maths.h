#pragma once

// The maths library, in f32. Special values give what C's functions give, with denormals read as zero.

#include <limits>
#include <span>

#include "codegen/primitives.h"

namespace trencadis::codegen::maths {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr int mantissa_bits = std::numeric_limits<float>::digits - 1;

/// Adding this leaves no fraction, and the whole number in the lowest bits.
inline constexpr double rounder = 0x1.8p23;

inline Val polynomial(Val x, std::span<const float> lowest_first) {
  if (lowest_first.size() == 1) return x.like_float(lowest_first[0]);
  return fma(polynomial(x, lowest_first.subspan(1)), x, lowest_first[0]);
}

/// x + x^3 P(x^2). It may lose the sign of a zero.
inline Val odd_polynomial(Val x, std::span<const float> lowest_first) {
  const Val square = x * x;
  return fma(polynomial(square, lowest_first) * square, x, x);
}

inline Val with_sign_of(Val size, Val sign) { return llvm_intrinsic(llvm::Intrinsic::copysign, size, sign); }

/// Whether a comparison holds in any lane. Rare and slow cases go under a branch on it.
inline Val anywhere(Val holds) { return holds.with(holds.builder().CreateOrReduce(holds)); }

inline Val sqrt(Val x) { return lanewise(Primitive::sqrt, {x}); }
Val mod(Val x, Val y);

Val exp(Val x);
Val pow2(Val x);
Val expm1(Val x);
Val log(Val x);
Val log2(Val x);
Val pow(Val x, Val y);

Val sigmoid(Val x);
Val sinh(Val x);
Val cosh(Val x);
Val tanh(Val x);
Val asinh(Val x);
Val acosh(Val x);
Val atanh(Val x);

Val sin(Val x);
Val cos(Val x);
Val tan(Val x);
Val asin(Val x);
Val acos(Val x);
Val atan(Val x);

}  // namespace trencadis::codegen::maths
