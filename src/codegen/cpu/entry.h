#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "codegen/cpu/strands.h"

namespace trencadis::codegen::cpu {

/// Builds the Entry function, whose loops run the boxes of a range. The strands' functions are inlined and
/// erased.
llvm::Function& build_entry(llvm::ArrayRef<Strand> strands, const Schedule& schedule,
                            const Specialization& facts);

}  // namespace trencadis::codegen::cpu
