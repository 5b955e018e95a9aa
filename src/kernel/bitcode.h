#pragma once

#include <llvm/IR/Module.h>

#include <memory>
#include <string>
#include <string_view>

namespace trencadis {

std::string write_bitcode(const llvm::Module& module);

/// Reads and verifies a module. Throws InputError.
std::unique_ptr<llvm::Module> read_bitcode(std::string_view bitcode, llvm::LLVMContext& context);

}  // namespace trencadis
