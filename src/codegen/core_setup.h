#pragma once

#include <llvm/IR/Module.h>

#include "codegen/intrinsics/call.h"

namespace trencadis::codegen {

/// The intrinsic that a function of a kernel object declares, or null.
const language::Intrinsic* intrinsic_declared_by(const llvm::Function& function);

/// The state in which a core starts each box, emitted at the top of the builder's function. Registers that
/// `kernel` never writes get no variable, so that most kernels have their rounding modes and pads as
/// constants.
Core set_up_core(Builder& builder, const llvm::Module& kernel, Arch arch);

}  // namespace trencadis::codegen
