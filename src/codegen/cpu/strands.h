#pragma once

#include <llvm/IR/Function.h>

#include <vector>

#include "codegen/cpu/abi.h"
#include "codegen/specialization.h"

namespace trencadis::codegen::cpu {

/// A part of every box's work. The entry takes each strand, in order, along the whole of the fastest
/// dimension.
struct Strand {
  llvm::Function* box;
  /// It runs this many times, and the primitive `turn` tells it which this is.
  unsigned turns = 1;
};

/// TPC kernels give a member several rows to hide latency, by a short loop or by hand. On a CPU that opens
/// too many streams of memory at once, so this takes such a box apart, row by row. Members may run at the
/// same time, so only the order within each has to be kept.
std::vector<Strand> separate_strands(llvm::Function& box, const Schedule& schedule, const Program& program,
                                     const Specialization& facts);

}  // namespace trencadis::codegen::cpu
