#pragma once

#include <llvm/IR/Function.h>

#include "codegen/cpu/target.h"
#include "codegen/specialization.h"

namespace trencadis::codegen::cpu {

/// Turns the primitives that reach tensors, tables and the launch's arguments into loads and stores.
void lower_tensors(llvm::Function& entry, const Specialization& facts, const Target& target);

}  // namespace trencadis::codegen::cpu
