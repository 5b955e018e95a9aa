#include "codegen/core_setup.h"

#include "kernel/object.h"

namespace trencadis::codegen {
namespace {

using language::Family;

struct Written {
  std::array<bool, 3> registers{};
  bool random_states = false;
  bool pads = false;
};

void note_local_store(const llvm::CallInst& call, Arch arch, Written& written) {
  if (call.arg_size() < 3 || call.getArgOperand(1)->getType()->isVectorTy()) return;
  const auto* address = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(0));
  const auto* switches = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(2));
  if (switches != nullptr && !switches->getValue()[0]) return;
  if (address == nullptr) {
    written.registers.fill(true);
  } else if (const auto which = rounding_register_at(address->getZExtValue(), arch)) {
    written.registers.at(static_cast<std::size_t>(*which)) = true;
  }
}

Written registers_written(const llvm::Module& kernel, Arch arch) {
  Written written;
  for (const llvm::Function& function : kernel) {
    const language::Intrinsic* intrinsic = intrinsic_declared_by(function);
    if (intrinsic == nullptr) continue;
    if (intrinsic->family == Family::set_pad) written.pads = true;
    if (intrinsic->family == Family::set_register) written.registers.at(intrinsic->variant) = true;
    if (intrinsic->family == Family::read_lfsr || intrinsic->family == Family::write_lfsr)
      written.random_states = true;
    if (intrinsic->family != Family::st_l) continue;
    for (const llvm::User* user : function.users()) {
      if (const auto* call = llvm::dyn_cast<llvm::CallInst>(user)) note_local_store(*call, arch, written);
    }
  }
  return written;
}

}  // namespace

const language::Intrinsic* intrinsic_declared_by(const llvm::Function& function) {
  llvm::StringRef name = function.getName();
  return name.consume_front(intrinsic_prefix) ? language::find_intrinsic(name) : nullptr;
}

Core set_up_core(Builder& builder, const llvm::Module& kernel, Arch arch) {
  Core core{.builder = builder, .arch = arch};
  llvm::Function& box = *builder.GetInsertBlock()->getParent();
  for (unsigned dimension = 0; dimension < max_rank; ++dimension) {
    core.box_offset.emplace_back(builder, box.getArg(dimension));
    core.box_size.emplace_back(builder, box.getArg(max_rank + dimension));
  }
  const auto variable = [&](int initial) -> llvm::Value* {
    llvm::Value* slot = builder.CreateAlloca(builder.getInt32Ty());
    builder.CreateStore(word(builder, initial), slot);
    return slot;
  };
  for (llvm::Value*& tensor : core.table_tensors) tensor = variable(max_tensors);

  const Written written = registers_written(kernel, arch);
  for (auto [slot, is_written] : llvm::zip_equal(core.registers, written.registers)) {
    if (is_written) slot = variable(0);
  }
  if (arch == Arch::gaudi) {
    core.registers[0] = core.registers[1] = core.registers[core.registers[0] != nullptr ? 0 : 1];
  }

  if (written.random_states) {
    for (auto [slot, words] : llvm::zip_equal(core.random_states, std::array{1U, vector_bytes / 4})) {
      const Val state = first_random_state(core.box_offset, words);
      slot = builder.CreateAlloca(state.type());
      builder.CreateStore(state, slot);
    }
  }

  if (written.pads) {
    llvm::Value* pads = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt32Ty(), max_tensors + 1));
    for (unsigned tensor = 0; tensor <= max_tensors; ++tensor) {
      builder.CreateStore(current_pad(core, word(builder, tensor)),
                          builder.CreateConstGEP1_32(builder.getInt32Ty(), pads, tensor));
    }
    core.pads = pads;
  }
  return core;
}

}  // namespace trencadis::codegen
