// The maths library, in f32. A narrower type is computed in f32 and rounded once.

#include <limits>
#include <numbers>
#include <ranges>
#include <span>

#include "codegen/intrinsics/call.h"
#include "codegen/intrinsics/coefficients.h"
#include "kernel/float_format.h"

namespace trencadis::codegen {
namespace {

using language::Special;

constexpr FloatFormat single = float_format(DType::f32);
constexpr double infinity = std::numeric_limits<double>::infinity();

// ln 2 in two pieces. The first has few enough digits that its product with any exponent is exact.
constexpr double ln2_high = 0x1.62e4p-1;
constexpr double ln2_low = std::numbers::ln2 - ln2_high;

Val polynomial(Val x, std::span<const float> lowest_first) {
  Val sum = x.like_float(lowest_first.back());
  for (const float coefficient : lowest_first | std::views::reverse | std::views::drop(1))
    sum = fma(sum, x, coefficient);
  return sum;
}

/// 2^n * e^r, where r = x - n ln 2 lies within ±ln 2 / 2.
Val exp(Val x) {
  constexpr double rounder = 0x1.8p23;  // Adding it leaves no fraction.
  x = min(x.like(90), max(x.like(-90), x));
  const Val n = fma(x, std::numbers::log2e, rounder) - rounder;
  const Val r = fma(n, -ln2_low, fma(n, -ln2_high, x));
  return lanewise(Primitive::scale, {fma(fma(polynomial(r, coefficients::exp), r, 1), r, 1), n});
}

/// n ln 2 + log(1 + f), where 1 + f lies between the square roots of 1/2 and of 2.
Val log(Val x) {
  constexpr std::uint32_t root_half = 0x3f3504f3;
  const Val exponent = (x.as_int() - root_half).ashr(single.mantissa_bits);
  const Val f = (x.as_int() - (exponent << single.mantissa_bits)).as_f32() - 1;
  const Val n = convert_part(exponent, DType::i32, DType::f32, Rounding::nearest_even);
  const Val tail = fma(polynomial(f, coefficients::log), f * f, n * ln2_low);
  const Val result = select(less(x, infinity), fma(n, ln2_high, f + tail), x);
  const Val not_positive =
      select(equal(x, 0), x.like_float(-infinity), x.like_float(std::numeric_limits<double>::quiet_NaN()));
  return select(greater(x, 0), result, not_positive);
}

Val tanh(Val x) {
  const Val size = abs(x);
  const Val square = x * x;
  const Val near_zero = fma(polynomial(square, coefficients::tanh) * square, size, size);
  const Val further = x.like(1) - x.like(2) / (exp(size + size) + 1);
  return llvm_intrinsic(llvm::Intrinsic::copysign,
                        select(less(size, coefficients::tanh_reach), near_zero, further), x);
}

/// By way of e^-|x|, which cannot overflow.
Val sigmoid(Val x) {
  const Val small = exp(-abs(x));
  return select(less(x, 0), small, 1) / (small + 1);
}

Val evaluate(Special function, Val x) {
  switch (function) {
    case Special::exp: return exp(x);
    case Special::log: return log(x);
    case Special::tanh: return tanh(x);
    case Special::sigmoid: return sigmoid(x);
    case Special::sqrt: return lanewise(Primitive::sqrt, {x});
    case Special::rsqrt: return x.like(1) / lanewise(Primitive::sqrt, {x});
    default: return x.like(1) / x;
  }
}

}  // namespace

Parts emit_special_function(const Call& call) {
  const auto function = call.variant<Special>();
  if (function == Special::div)
    return {map_parts(call["a"], call["b"], call.type, [](Val x, Val y) { return x / y; })};
  return {map_parts(call["a"], call.type, [&](Val x) { return evaluate(function, x); })};
}

}  // namespace trencadis::codegen
