// A core's local memory by address, its registers, and printing.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

#include <format>

#include "codegen/intrinsics/call.h"

namespace trencadis::codegen {
namespace {

using language::Family;
using language::Half;
using language::Register;

llvm::Value* variable_of(const Call& call, Register which) {
  return call.core.registers.at(static_cast<std::size_t>(which));
}

Val read_register(const Call& call, Register which) {
  llvm::Value* variable = variable_of(call, which);
  if (variable == nullptr) return word(call.builder, 0);
  return {call.builder, call.builder.CreateLoad(call.builder.getInt32Ty(), variable)};
}

/// The register that a scalar `ld_l` or `st_l` names with SW_MMIO, or nothing for local memory.
std::optional<Register> mapped_register(const Call& call, bool is_vector) {
  if (is_vector && call.switches(0, 2) != 0) call.unsupported("SW_AUTO_INC");
  if (is_vector || !call.has_switch(0)) return std::nullopt;
  const auto address = call["addr"].constant();
  if (!address) call.unsupported("a register address that is not a constant");
  const auto which = rounding_register_at(*address, call.core.arch);
  if (!which) call.unsupported(std::format("the register at {:#x}", *address));
  return which;
}

llvm::Value* local_pointer(const Call& call) {
  return call.builder.CreateIntToPtr(call["addr"], call.builder.getPtrTy());
}

/// The `_low` and `_high` forms move 128 bytes between the address and that half of a vector.
Val moved_part(const Call& call, Val whole) {
  if (call.variant<Half>() == Half::both) return whole;
  const unsigned half = whole.lanes() / 2;
  return whole.with(call.builder.CreateShuffleVector(
      whole, llvm::createSequentialMask(call.variant<Half>() == Half::high ? half : 0, half, 0)));
}

/// What the access leaves in a register that held `income`.
Val read_local(const Call& call, Val income) {
  llvm::Value* loaded =
      call.builder.CreateAlignedLoad(moved_part(call, income).type(), local_pointer(call), llvm::Align(1));
  if (call.variant<Half>() == Half::both) return income.with(loaded);
  const bool is_high = call.variant<Half>() == Half::high;
  const Val twice = income.with(llvm::concatenateVectors(call.builder, {loaded, loaded}));
  return blend(income.as_int().by_lane(
                   [&](unsigned lane) { return (lane >= income.lanes() / 2) == is_high ? -1 : 0; }),
               twice, income);
}

Val load_local(const Call& call) {
  const Val income = call.income()[0];
  if (const auto which = mapped_register(call, income.is_vector())) {
    return read_register(call, *which).resize(income.bits()).as(income.type());
  }
  return read_local(call, income);
}

void store_local(const Call& call) {
  const Val value = call["value"];
  if (const auto which = mapped_register(call, value.is_vector())) {
    call.builder.CreateStore(value.as_int().resize(32), variable_of(call, *which));
  } else {
    const Val stored =
        call["predicate"].is_vector() ? call.where_enabled(value, read_local(call, value)) : value;
    call.builder.CreateAlignedStore(moved_part(call, stored), local_pointer(call), llvm::Align(1));
  }
}

void print(const Call& call) {
  llvm::StringRef format;
  if (!llvm::getConstantStringInfo(call["format"], format))
    call.unsupported("a format that is not a string literal");
  Builder& builder = call.builder;
  emit(builder, Primitive::print, builder.getVoidTy(),
       {builder.CreateGlobalString(format), call["value"].as_int()});
}

}  // namespace

std::optional<Register> rounding_register_at(std::uint64_t address, Arch arch) {
  if (address == (arch == Arch::gaudi ? 0x8FC : 0xD68)) return Register::arithmetic_rounding;
  if (arch != Arch::gaudi && address == 0xCA8) return Register::conversion_rounding;
  return std::nullopt;
}

Parts emit_core_access(const Call& call) {
  switch (call.intrinsic.family) {
    case Family::ld_l: return {load_local(call)};
    case Family::st_l: store_local(call); return {};
    case Family::get_register: return {read_register(call, call.variant<Register>())};
    case Family::set_register:
      call.builder.CreateStore(call["value"], variable_of(call, call.variant<Register>()));
      return {};
    case Family::print: print(call); return {};
    default:
      return call.intrinsic.result.kind == language::ValueType::Kind::none ? Parts()
                                                                           : Parts{word(call.builder, 0)};
  }
}

}  // namespace trencadis::codegen
