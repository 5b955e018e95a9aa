#include "codegen/intrinsics/call.h"
#include "kernel/float_format.h"

namespace trencadis::codegen {
namespace {

using language::Family;

Val count_bits(llvm::Intrinsic::ID id, Val a) {
  return a.with(a.builder().CreateBinaryIntrinsic(id, a, a.builder().getFalse()));
}

/// A count goes in the lowest byte of its lane.
Val as_bytes(Val counts) { return counts.is_vector() ? counts.as_lanes(8) : counts.resize(8); }

/// `a * 2^b`, saturated. The count is the lowest byte of each lane of `b`.
Val arithmetic_shift(const Call& call) {
  const bool is_signed = is_signed_integer(call.type);
  const Val a = call["a"];
  const Val b = call["b"];
  const Val count = (b.is_vector() ? b.as_lanes(a.bits()).resize(8) : b).resize(a.bits(), true);
  const Val shifted = shift_left(a, count);
  const Val limit =
      is_signed ? a.ashr(static_cast<int>(a.bits() - 1)) ^ ((1U << (a.bits() - 1)) - 1) : a.like(-1);
  const Val left = select(equal(shift_right(shifted, count, is_signed), a), shifted, limit);
  Val right = shift_right(a, -count, is_signed);
  const bool rounds_half_up = call.has_switch(1);
  if (rounds_half_up) right = right + (shift_right(a, ~count, is_signed) & 1);
  return select(less(count, 0), right, left);
}

/// The lane's width if it has no such bit.
Val find_first(const Call& call) {
  const Val a = call["a"].as_int();
  const Val ones = call.has_switch(0) ? a : ~a;
  const bool from_top = call.has_switch(1);
  if (!from_top) return count_bits(llvm::Intrinsic::cttz, ones);
  return select(nonzero(ones), a.like(a.bits() - 1) - count_bits(llvm::Intrinsic::ctlz, ones), a.bits());
}

}  // namespace

Parts emit_bits(const Call& call) {
  const Val a = call["a"].as_int();
  llvm::Type* type = call["a"].type();
  const auto b = [&] { return call["b"].as_int().resize(a.bits()); };
  switch (call.intrinsic.family) {
    case Family::mov: {
      const bool spreads =
          call.intrinsic.result.kind == language::ValueType::Kind::predicate && !a.is_vector();
      return {spreads ? a.resize(8, true).splat(vector_bytes) : call["a"]};
    }
    case Family::bit_and: return {(a & (a.is_vector() && call.has_switch(1) ? ~b() : b())).as(type)};
    case Family::bit_or: return {(a | b()).as(type)};
    case Family::bit_xor: return {(a ^ b()).as(type)};
    case Family::bit_not: return {(~a).as(type)};
    case Family::shl: return {shift_left(a, b()).as(type)};
    case Family::shr: return {shift_right(a, b(), false).as(type)};
    case Family::ash: return {arithmetic_shift(call)};
    case Family::brev: return {llvm_intrinsic(llvm::Intrinsic::bitreverse, a)};
    case Family::popcnt:
      return {as_bytes(llvm_intrinsic(llvm::Intrinsic::ctpop, call.has_switch(0) ? a : ~a))};
    default: return {as_bytes(find_first(call))};
  }
}

}  // namespace trencadis::codegen
