#pragma once

#include <llvm/IR/InstrTypes.h>

#include "codegen/intrinsics/call.h"

namespace trencadis::codegen {

/// The element type of one of a kernel object's scalars or vectors.
DType dtype_of(llvm::Type* type, bool is_signed = true);

/// C's arithmetic, comparisons and numeric conversions, on one part of each operand, with TPC-C's meaning.
/// On floats they are the matching intrinsics. On integers they are defined for every input.
Val apply_operator(Core& core, const llvm::Instruction& instruction, llvm::ArrayRef<Val> operands);

}  // namespace trencadis::codegen
