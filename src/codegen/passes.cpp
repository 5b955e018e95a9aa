#include "codegen/passes.h"

#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>

#include <format>

#include "trencadis/error.hpp"

namespace trencadis::codegen {

void run_passes(llvm::Function& function, std::string_view pipeline, llvm::TargetMachine* machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(machine);
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graphs, modules);

  llvm::FunctionPassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) {
    throw Error("internal error: " + llvm::toString(std::move(error)));
  }
  passes.run(function, functions);
}

void verify(const llvm::Module& module, std::string_view after) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream))
    throw Error(std::format("internal error: bad IR after {}: {}", after, problems));
}

}  // namespace trencadis::codegen
