#pragma once

#include <llvm/IR/Function.h>

#include "codegen/cpu/target.h"

namespace trencadis::codegen::cpu {

/// Cuts every TPC vector into pieces of one register. LLVM could do that itself, but too late to see that
/// the pieces of a broadcast are equal, or that some are never used.
///
/// Afterwards a `permute` works within one register.
void split_vectors(llvm::Function& function, const Target& target);

}  // namespace trencadis::codegen::cpu
