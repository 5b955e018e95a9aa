#pragma once

#include <llvm/IR/Function.h>

#include "codegen/cpu/target.h"

namespace trencadis::codegen::cpu {

/// A TPC has far more room in its registers than a CPU. A loop that only accumulates, in more vectors than
/// fit, is run several times over, and each run's result is taken for a few of the lanes. Once vectors are
/// split, the other lanes' work in each run is dead code.
void fit_accumulators(llvm::Function& box, const Target& target);

}  // namespace trencadis::codegen::cpu
