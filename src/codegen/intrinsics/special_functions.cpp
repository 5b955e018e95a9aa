// A type narrower than f32 is computed in f32 and rounded once.

#include "codegen/intrinsics/call.h"
#include "codegen/maths/maths.h"

namespace trencadis::codegen {
namespace {

using language::Special;

Val evaluate(Special function, Val x) {
  switch (function) {
    case Special::exp: return maths::exp(x);
    case Special::pow2: return maths::pow2(x);
    case Special::expm1: return maths::expm1(x);
    case Special::log: return maths::log(x);
    case Special::log2: return maths::log2(x);
    case Special::sigmoid: return maths::sigmoid(x);
    case Special::sin: return maths::sin(x);
    case Special::cos: return maths::cos(x);
    case Special::tan: return maths::tan(x);
    case Special::asin: return maths::asin(x);
    case Special::acos: return maths::acos(x);
    case Special::atan: return maths::atan(x);
    case Special::sinh: return maths::sinh(x);
    case Special::cosh: return maths::cosh(x);
    case Special::tanh: return maths::tanh(x);
    case Special::asinh: return maths::asinh(x);
    case Special::acosh: return maths::acosh(x);
    case Special::atanh: return maths::atanh(x);
    case Special::sqrt: return maths::sqrt(x);
    case Special::rsqrt: return x.like(1) / maths::sqrt(x);
    default: return x.like(1) / x;
  }
}

Val evaluate(Special function, Val x, Val y) {
  if (function == Special::div) return x / y;
  return function == Special::pow ? maths::pow(x, y) : maths::mod(x, y);
}

}  // namespace

Parts emit_special_function(const Call& call) {
  const auto function = call.variant<Special>();
  if (function >= Special::div) {
    return {
        map_parts(call["a"], call["b"], call.type, [&](Val x, Val y) { return evaluate(function, x, y); })};
  }
  return {map_parts(call["a"], call.type, [&](Val x) { return evaluate(function, x); })};
}

}  // namespace trencadis::codegen
