#pragma once

#include <llvm/IR/Function.h>

#include "codegen/cpu/target.h"

namespace trencadis::codegen::cpu {

/// Turns the lane-by-lane primitives, on scalars and single registers, into x86 arithmetic. The CPU's own
/// modes do the flushing, so nothing that folds floats may run afterwards.
void lower_arithmetic(llvm::Function& function, const Target& target);

}  // namespace trencadis::codegen::cpu
