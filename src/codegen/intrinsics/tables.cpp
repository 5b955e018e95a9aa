#include <llvm/IR/Module.h>

#include <cmath>
#include <format>

#include "codegen/intrinsics/call.h"
#include "codegen/maths/coefficients.h"
#include "kernel/float_format.h"

namespace trencadis::codegen {
namespace {

using language::Coefficients;
using language::Family;

constexpr unsigned sin_cos_table = 130;

/// The interval of a table that a value lies in, and where that interval starts.
Parts interval_of(const Call& call) {
  enum Variant : std::uint8_t { by_mantissa = 0, sin_cos = 3 };
  const unsigned variant = call.switches(13, 3);
  if (variant != by_mantissa && variant != sin_cos) call.unsupported("this function variant");
  if (call.switches(0, 2) != 0) call.unsupported("SW_LUT_OPT or SW_LUT_EXP0");
  const FloatFormat format = float_format(call.type);
  const unsigned shift = std::min(call.field("shift", 0, 5), format.mantissa_bits);
  const Val a = call["a"];
  if (variant == by_mantissa) {
    return {(a.as_int() & format.mantissa()) >> shift, (a.as_int() & ~((1U << shift) - 1)).as(a.type())};
  }
  // Equal steps from zero, as wide as those of the default variant are between 1 and 2.
  const double steps = std::ldexp(1.0, static_cast<int>(format.mantissa_bits - shift));
  const DType index_type = call.intrinsic.result.element;
  Parts intervals;
  Parts starts;
  for (const Val part : widen(a, call.type)) {
    const Val whole = round_to_whole(abs(part) * steps, Rounding::zero);
    intervals.push_back(convert_part(whole, DType::f32, index_type, Rounding::nearest_even));
    starts.push_back(whole * (1 / steps));
  }
  return {narrow(intervals, index_type), narrow(starts, call.type)};
}

Val read_built_in(const Call& call, unsigned coefficient) {
  const auto id = call["fid"].constant();
  if (id != sin_cos_table)
    call.unsupported(id ? std::format("built-in table {}", *id) : "a table id that is not a constant");
  const std::span values = coefficients::sin_cos_table.at(coefficient);
  auto* contents =
      llvm::ConstantDataArray::get(call.builder.getContext(), llvm::ArrayRef(values.data(), values.size()));
  auto* table = new llvm::GlobalVariable(*call.builder.GetInsertBlock()->getModule(), contents->getType(),
                                         true, llvm::GlobalValue::PrivateLinkage, contents, "table");
  return emit(call.builder, Primitive::table, call["a"].type(), {table, call["a"] & (values.size() - 1)});
}

/// A user table's id is its slot above two bits of size. Triples lie ten to a line of 128 bytes.
Val read_user_table(const Call& call, std::optional<unsigned> coefficient) {
  const unsigned size_code = call.field("fid", 0, 2);
  const unsigned entries = 256 >> size_code;
  const Val index = call["a"] & (entries - 1);
  Val offset = index * 4;
  if (coefficient) {
    const Val line = (index * 205) >> 11;  // index / 10
    offset = index * 12 + line * 8 + *coefficient * 4;
  }
  const Val slot = ((call["fid"] >> 2) * (entries * 8)).splat(index.lanes());
  llvm::Value* tensor =
      call.builder.CreateLoad(call.builder.getInt32Ty(), call.core.table_tensors.at(size_code));
  return emit(call.builder, Primitive::gather, index.type(), {tensor, slot + offset});
}

Parts look_up(const Call& call) {
  if (call.switches(0, 3) != 0) call.unsupported("an entry type other than SW_BV32, or SW_UPPER_HALF,");
  const bool is_users = call.has_switch(3);
  const auto read = [&](std::optional<unsigned> coefficient) {
    const Val words =
        is_users ? read_user_table(call, coefficient) : read_built_in(call, coefficient.value_or(0));
    return words.as(vector_type(call.builder, call.type));
  };
  switch (call.variant<Coefficients>()) {
    case Coefficients::plain: return {read(std::nullopt)};
    case Coefficients::first: return {read(0)};
    case Coefficients::rest: break;
  }
  return {read(1), read(2)};
}

}  // namespace

Parts emit_table_access(const Call& call) {
  if (call.intrinsic.family == Family::get_lut_entry) return interval_of(call);
  if (call.intrinsic.family == Family::lookup) return look_up(call);
  call.builder.CreateStore(call["tensor"], call.core.table_tensors.at(call.intrinsic.variant));
  return {};
}

}  // namespace trencadis::codegen
