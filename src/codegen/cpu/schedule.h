#pragma once

#include <llvm/IR/Function.h>

#include "codegen/cpu/abi.h"
#include "codegen/specialization.h"

namespace trencadis::codegen::cpu {

/// Picks the boxes. The language lets the index space be split in any way and run in any order, so boxes of
/// one member, visited in the order of memory, stand in for loop interchange. A box grows only along a
/// dimension in which the kernel shares much work between members.
Schedule choose_schedule(llvm::Function& box, const Specialization& facts);

/// Makes the size of the box a constant 1 wherever the schedule allows, so that the kernel's own loops fold.
void fix_box_sizes(llvm::Function& box, const Schedule& schedule);

}  // namespace trencadis::codegen::cpu
