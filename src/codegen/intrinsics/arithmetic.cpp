#include "codegen/intrinsics/call.h"
#include "kernel/float_format.h"

namespace trencadis::codegen {
namespace {

using language::Family;

constexpr unsigned saturate_switch = 0;
constexpr unsigned negate_switch = 1;

Val absolute(const Call& call) {
  const Val a = call["a"];
  if (call.type == DType::f32) return abs(a);
  if (is_float(call.type)) return a & (float_format(call.type).sign() - 1);
  const bool wraps = call.has_switch(0);
  return wraps ? abs(a) : max(a, saturating_sub(a.like(0), a, call.type));
}

Val add_or_sub(const Call& call) {
  const DType type = call.type;
  const bool is_add = call.intrinsic.family == Family::add;
  Val a = call["a"];
  Val b = call["b"];
  if (call.has_switch(is_add ? 1 : 3)) call.unsupported(is_add ? "SW_CARRY" : "SW_BORROW");
  if (!is_add && call.has_switch(negate_switch)) std::swap(a, b);
  if (is_float(type)) {
    const Rounding rounding = call.arithmetic_rounding();
    const auto operation = is_add ? float_add : float_sub;
    return map_parts(a, b, type, [&](Val x, Val y) { return operation(x, y, type, rounding); }, rounding);
  }
  if (call.has_switch(saturate_switch)) return (is_add ? saturating_add : saturating_sub)(a, b, type);
  return is_add ? a + b : a - b;
}

Val long_product(Val a, Val b, DType type) {
  return a.resize(64, is_signed_integer(type)) * b.resize(64, is_signed_integer(type));
}

Parts multiply_words(const Call& call) {
  const Val low = call["a"] * call["b"];
  const auto high = [&] { return (long_product(call["a"], call["b"], call.type) >> 32).resize(32); };
  if (call.intrinsic.result.members == 1) return {call.has_switch(2) ? high() : low};
  if (call.switches(0, 2) != 0) call.unsupported("SW_KEEP_RS");
  return {low, high()};
}

/// The high word of twice the product, rounded to nearest: the product of two fixed-point fractions.
Val multiply_and_round(const Call& call) {
  const bool is_signed = is_signed_integer(call.type);
  const Val sum = long_product(call["a"], call["b"], call.type) + (1U << 30);
  return saturate(is_signed ? sum.ashr(31) : sum >> 31, is_signed, call.type).resize(32);
}

/// `mul`, `mac` and `madd`, whose results may be wider than their operands.
Parts multiply(const Call& call) {
  const DType type = call.type;
  const DType sum_type = call.intrinsic.result.element;
  const bool accumulates = call.intrinsic.family == Family::mac;
  if (!accumulates && !is_float(type) && size_of(type) == 4) return multiply_words(call);

  const bool negates = accumulates && call.has_switch(negate_switch);
  const bool saturates = accumulates && !is_float(type) && call.has_switch(saturate_switch);
  const Rounding rounding = is_float(type) ? call.arithmetic_rounding() : Rounding::nearest_even;
  const Parts addends =
      accumulates ? widen_members(call.parts(call.has("c") ? "c" : "accumulator"), sum_type) : Parts();

  Parts results = widen(call["a"], type);
  for (auto [index, a, b] : llvm::enumerate(results, widen(call["b"], type))) {
    if (!accumulates) {
      a = is_float(type) ? float_mul(a, b, sum_type, rounding) : a * b;
    } else if (is_float(type)) {
      a = float_fma(negates ? -a : a, b, addends[index], sum_type, rounding);
    } else {
      const unsigned bits = saturates && size_of(sum_type) == 4 ? 64 : 32;
      const Val product = (a * b).resize(bits, is_signed_integer(type));
      const Val addend = addends[index].resize(bits, is_signed_integer(sum_type));
      const Val sum = negates ? addend - product : addend + product;
      a = saturates ? saturate(sum, true, sum_type).resize(32) : sum;
    }
  }
  return narrow_members(results, sum_type, call.intrinsic.result.members, rounding);
}

Val extremum(const Call& call) {
  const Val a = call["a"];
  const Val b = call["b"];
  const bool is_min = call.intrinsic.family == Family::min;
  const bool prefers_numbers = is_float(call.type) && call.has_switch(2);
  if (!prefers_numbers) return (is_min ? minimum : maximum)(a, b, call.type);
  return map_parts(a, b, call.type, [&](Val x, Val y) {
    const Val other = select(equal(y, y), y, x);
    return is_min ? min(x, other) : max(x, other);
  });
}

}  // namespace

Parts emit_arithmetic(const Call& call) {
  switch (call.intrinsic.family) {
    case Family::abs: return {absolute(call)};
    case Family::add:
    case Family::sub: return {add_or_sub(call)};
    case Family::mul:
    case Family::mac: return multiply(call);
    case Family::mul_round: return {multiply_and_round(call)};
    case Family::min:
    case Family::max: return {extremum(call)};
    default: break;
  }
  const Rounding rounding = call.conversion_rounding();
  return {map_parts(call["a"], call.type, [&](Val part) { return round_to_whole(part, rounding); })};
}

}  // namespace trencadis::codegen
