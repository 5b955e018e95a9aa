#pragma once

#include <llvm/IR/Function.h>

namespace trencadis::codegen {

/// The cheap clean-up that every kernel gets once, whatever it is later specialised for.
void canonicalize(llvm::Function& box);

/// Folds what new constants allow, hoists what loops repeat, and unrolls short loops and those that keep a
/// small array out of registers.
void optimize(llvm::Function& function);

}  // namespace trencadis::codegen
