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

/// An fp8 `b` is added to an f32 `a`.
Parts add_or_sub(const Call& call) {
  const DType type = call.type;
  const bool is_add = call.intrinsic.family == Family::add;
  if (call.has_switch(is_add ? 1 : 3)) call.unsupported(is_add ? "SW_CARRY" : "SW_BORROW");
  const bool swaps = !is_add && call.has_switch(negate_switch);
  if (is_float(type)) {
    const language::ValueType& result = call.intrinsic.result;
    const Rounding rounding = call.arithmetic_rounding();
    Parts sums = widen_members(call.parts("a"), result.element);
    for (auto [a, b] : llvm::zip_equal(sums, widen(call["b"], type))) {
      a = (is_add ? float_add : float_sub)(swaps ? b : a, swaps ? a : b, result.element, rounding);
    }
    return narrow_members(sums, result.element, result.members, rounding);
  }
  const Val a = call[swaps ? "b" : "a"];
  const Val b = call[swaps ? "a" : "b"];
  if (call.has_switch(saturate_switch)) return {(is_add ? saturating_add : saturating_sub)(a, b, type)};
  return {is_add ? a + b : a - b};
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

  const auto widened = [&](std::string_view name) {
    return widen(call.has(name) ? call[name] : call["a"].like(0), type);
  };
  const Parts a2 = widened("a2");
  const Parts b2 = widened("b2");
  Parts zero_points = widened("zp");
  if (call.has("zp") && call.has_switch(6)) {
    for (Val& part : zero_points) part = -part;
  }

  Parts results = widen(call["a"], type);
  for (auto [index, a, b] : llvm::enumerate(results, widen(call["b"], type))) {
    if (!accumulates) {
      a = is_float(type) ? float_mul(a, b, sum_type, rounding) : a * b;
    } else if (is_float(type)) {
      a = float_fma(negates ? -a : a, b, addends[index], sum_type, rounding);
    } else {
      const unsigned bits = saturates && size_of(sum_type) == 4 ? 64 : 32;
      const Val zero_point = zero_points[index];
      const Val product =
          (a * (b + zero_point) + a2[index] * (b2[index] + zero_point)).resize(bits, type != DType::u16);
      const Val addend = addends[index].resize(bits, is_signed_integer(sum_type));
      const Val sum = negates ? addend - product : addend + product;
      a = saturates ? saturate(sum, true, sum_type).resize(32) : sum;
    }
  }
  return narrow_members(results, sum_type, call.intrinsic.result.members, rounding);
}

/// Scales either the product or the income by 2^n1, and their sum by 2^n2. Neither count can be positive.
Val multiply_and_rescale(const Call& call) {
  const DType type = call.type;
  const Rounding rounding = call.has_switch(1) ? Rounding::half_up : Rounding::down;
  const bool scales_income = call.has_switch(2);
  const auto counts = [&](std::string_view name) {
    Parts parts = widen(call[name].as(call["a"].type()), type);
    for (Val& part : parts) part = min(part.resize(8), 0);
    return parts;
  };
  Parts results = widen(call["a"], type);
  for (auto [a, b, income, n1, n2] : llvm::zip_equal(
           results, widen(call["b"], type), widen(call["income"], type), counts("n1"), counts("n2"))) {
    Val scaled = long_product(a, b, type);
    Val plain = income.resize(64, true);
    if (scales_income) std::swap(scaled, plain);
    a = saturate(rescale(rescale(scaled, n1, rounding) + plain, n2, rounding), true, type).resize(32);
  }
  return narrow(results, type);
}

Parts divide_words(const Call& call) {
  const Val quotient = divide(llvm::Instruction::UDiv, call["a"], call["b"]);
  const Val remainder = divide(llvm::Instruction::URem, call["a"], call["b"]);
  if (call.intrinsic.result.members == 2) return {quotient.resize(32), remainder.resize(32)};
  return {call.has_switch(0) ? remainder : quotient};
}

/// The `cnvrt` form also gives the result as an integer.
Parts round_to_integers(const Call& call) {
  const Rounding rounding = call.conversion_rounding();
  Parts result{map_parts(call["a"], call.type, [&](Val part) { return round_to_whole(part, rounding); })};
  if (call.intrinsic.result.members == 1) return result;
  const DType integer = call.intrinsic.result.second_element;
  Parts parts = widen(call["a"], call.type);
  for (Val& part : parts) part = convert_part(part, call.type, integer, rounding);
  return {result[0], narrow(parts, integer)};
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
    case Family::sub: return add_or_sub(call);
    case Family::mul:
    case Family::mac: return multiply(call);
    case Family::mul_round: return {multiply_and_round(call)};
    case Family::min:
    case Family::max: return {extremum(call)};
    case Family::msac: return {multiply_and_rescale(call)};
    case Family::udiv: return divide_words(call);
    default: return round_to_integers(call);
  }
}

}  // namespace trencadis::codegen
