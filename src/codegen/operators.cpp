#include "codegen/operators.h"

#include <llvm/IR/IntrinsicInst.h>

#include <format>

namespace trencadis::codegen {
namespace {

using language::Family;
using language::Relation;
using llvm::CmpInst;
using llvm::Instruction;

struct Operation {
  Family family;
  DType element;
  DType result = element;
  unsigned variant = 0;
  unsigned switches = 0;
};

Val run(Core& core, const Operation& operation, llvm::ArrayRef<Val> values) {
  using Kind = language::ValueType::Kind;
  const language::Intrinsic intrinsic{
      .name = "this operator",
      .family = operation.family,
      .variant = operation.variant,
      .element = operation.element,
      .result = {values[0].is_vector() ? Kind::vector : Kind::scalar, operation.result}};
  if (values[0].is_vector() && (values[0].lanes() * values[0].bits() != 8 * vector_bytes ||
                                size_of(operation.result) != size_of(operation.element))) {
    throw InputError("an operator on float vectors needs operands and a result of 256 bytes");
  }
  return expand(core, intrinsic,
                {{"a", {values.front()}},
                 {"b", {values.back()}},
                 {"switches", {word(core.builder, operation.switches)}}})[0];
}

Val compare_floats(Core& core, const CmpInst& comparison, Val a, Val b) {
  const DType type = dtype_of(comparison.getOperand(0)->getType());
  const auto holds = [&](Relation relation, Val x, Val y) {
    return less(run(core, {Family::cmp, type, type, static_cast<unsigned>(relation)}, {x, y}), 0);
  };
  const bool is_negated = CmpInst::isUnordered(comparison.getPredicate());
  Val result;
  switch (is_negated ? comparison.getInversePredicate() : comparison.getPredicate()) {
    case CmpInst::FCMP_OEQ: result = holds(Relation::eq, a, b); break;
    case CmpInst::FCMP_OLT: result = holds(Relation::less, a, b); break;
    case CmpInst::FCMP_OLE: result = holds(Relation::leq, a, b); break;
    case CmpInst::FCMP_OGT: result = holds(Relation::grt, a, b); break;
    case CmpInst::FCMP_OGE: result = holds(Relation::geq, a, b); break;
    case CmpInst::FCMP_ONE: result = holds(Relation::less, a, b) | holds(Relation::grt, a, b); break;
    case CmpInst::FCMP_ORD: result = holds(Relation::eq, a, a) & holds(Relation::eq, b, b); break;
    default: throw InputError("TPC-C has no such comparison");
  }
  return is_negated ? ~result : result;
}

Val convert(Core& core, const Instruction& cast, Val value) {
  const bool is_signed = cast.getOpcode() != Instruction::FPToUI && cast.getOpcode() != Instruction::UIToFP;
  if (value.bits() == 1) value = value.resize(32, is_signed);
  const DType from = dtype_of(
      cast.getOperand(0)->getType()->isIntOrIntVectorTy() ? value.type() : cast.getOperand(0)->getType(),
      is_signed);
  return run(core,
             {.family = Family::convert,
              .element = from,
              .result = dtype_of(cast.getType(), is_signed),
              .switches = language::mode_from_register},
             value);
}

/// The few of Clang's built-in functions that kernels use.
Val apply_builtin(Core& core, const llvm::IntrinsicInst& call, llvm::ArrayRef<Val> operands) {
  switch (const llvm::Intrinsic::ID id = call.getIntrinsicID()) {
    case llvm::Intrinsic::fabs: return run(core, {Family::abs, dtype_of(call.getType())}, operands);
    case llvm::Intrinsic::ctpop:
    case llvm::Intrinsic::bitreverse:
    case llvm::Intrinsic::bswap: return llvm_intrinsic(id, operands[0]);
    case llvm::Intrinsic::abs:
    case llvm::Intrinsic::ctlz:
    case llvm::Intrinsic::cttz: return llvm_intrinsic(id, operands[0], operands[1].like(0));
    case llvm::Intrinsic::smin:
    case llvm::Intrinsic::smax:
    case llvm::Intrinsic::umin:
    case llvm::Intrinsic::umax: return llvm_intrinsic(id, operands[0], operands[1]);
    default:
      throw InputError(
          std::format("TPC-C has no built-in function '{}'", call.getCalledFunction()->getName().str()));
  }
}

}  // namespace

DType dtype_of(llvm::Type* type, bool is_signed) {
  type = type->getScalarType();
  if (type->isFloatTy()) return DType::f32;
  if (type->isBFloatTy()) return DType::bf16;
  if (type->isHalfTy()) return DType::f16;
  switch (type->getScalarSizeInBits()) {
    case 8: return is_signed ? DType::i8 : DType::u8;
    case 16: return is_signed ? DType::i16 : DType::u16;
    case 32: return is_signed ? DType::i32 : DType::u32;
    default: throw InputError("TPC-C's numbers have 8, 16 or 32 bits");
  }
}

Val apply_operator(Core& core, const Instruction& instruction, llvm::ArrayRef<Val> operands) {
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction))
    return apply_builtin(core, *call, operands);
  const Val a = operands.front();
  const Val b = operands.back();
  const auto on_floats = [&](Family family, auto... variant) {
    const DType type = dtype_of(instruction.getType());
    return run(core, {family, type, type, static_cast<unsigned>(variant)...}, operands);
  };
  switch (const unsigned opcode = instruction.getOpcode()) {
    case Instruction::Add: return a + b;
    case Instruction::Sub: return a - b;
    case Instruction::Mul: return a * b;
    case Instruction::And: return a & b;
    case Instruction::Or: return a | b;
    case Instruction::Xor: return a ^ b;
    case Instruction::Shl: return shift_left(a, b);
    case Instruction::LShr: return shift_right(a, b, false);
    case Instruction::AShr: return shift_right(a, b, true);
    case Instruction::SDiv:
    case Instruction::UDiv:
    case Instruction::SRem:
    case Instruction::URem: return divide(static_cast<Instruction::BinaryOps>(opcode), a, b);
    case Instruction::ICmp: return compare(llvm::cast<CmpInst>(instruction).getPredicate(), a, b);
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::SExt:
      return a.resize(instruction.getType()->getScalarSizeInBits(), opcode == Instruction::SExt);
    case Instruction::FNeg: return a.is_float() ? -a : a ^ (1U << (a.bits() - 1));
    case Instruction::FAdd: return on_floats(Family::add);
    case Instruction::FSub: return on_floats(Family::sub);
    case Instruction::FMul: return on_floats(Family::mul);
    case Instruction::FDiv: return on_floats(Family::special, language::Special::div);
    case Instruction::FCmp: return compare_floats(core, llvm::cast<CmpInst>(instruction), a, b);
    case Instruction::FPExt:
    case Instruction::FPTrunc:
    case Instruction::FPToSI:
    case Instruction::FPToUI:
    case Instruction::SIToFP:
    case Instruction::UIToFP: return convert(core, instruction, a);
    default: throw InputError(std::format("TPC-C has no operation '{}'", instruction.getOpcodeName()));
  }
}

}  // namespace trencadis::codegen
