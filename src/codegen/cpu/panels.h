#pragma once

#include <llvm/IR/Function.h>

#include "codegen/cpu/abi.h"
#include "codegen/specialization.h"

namespace trencadis::codegen::cpu {

/// Where one box after another walks down the same column of a constant tensor, copies that column into a
/// dense panel once. Vectors that lie a large stride apart compete for a few sets of each cache, and take a
/// TLB entry each.
void pack_panels(llvm::Function& box, const Schedule& schedule, const Program& program,
                 const Specialization& facts);

}  // namespace trencadis::codegen::cpu
