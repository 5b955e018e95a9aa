#pragma once

// How the values of a kernel object are held in core IR. Structs, `int5` and global pointers fall apart into
// several values, which LLVM can then follow one by one, and narrow floats become integers.

#include <llvm/IR/DataLayout.h>

#include "codegen/val.h"

namespace trencadis::codegen {

/// One part of a value, and where it lies when the value is in local memory.
struct Slot {
  llvm::Type* type;
  unsigned offset;
};

bool is_global_pointer(const llvm::Type* type);

/// Throws InputError for a type that TPC-C does not have.
llvm::SmallVector<Slot, 5> slots_of(llvm::Type* type, const llvm::DataLayout& layout);

/// The bytes that a variable of this type takes in local memory.
std::uint64_t storage_bytes(llvm::Type* type, const llvm::DataLayout& layout);

Parts load_parts(Val pointer, llvm::ArrayRef<Slot> slots);
void store_parts(Val pointer, llvm::ArrayRef<Slot> slots, const Parts& parts);

/// The same bits as another type of the same size.
Parts reinterpret(const Parts& parts, llvm::ArrayRef<Slot> as);

}  // namespace trencadis::codegen
