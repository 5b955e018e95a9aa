#include "codegen/cpu/accumulators.h"

#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/passes.h"
#include "codegen/primitives.h"

namespace trencadis::codegen::cpu {
namespace {

bool is_tpc_vector(const llvm::Value& value) {
  return value.getType()->getPrimitiveSizeInBits() == 8 * vector_bytes;
}

/// Lanes that meet would keep each other's work alive in every run.
bool can_run_again(llvm::Instruction& instruction) {
  const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction);
  const bool mixes_lanes =
      (shuffle != nullptr &&
       !(shuffle->isZeroEltSplat() && llvm::isa<llvm::InsertElementInst>(shuffle->getOperand(0)))) ||
      llvm::isa<llvm::ExtractElementInst>(instruction) || primitive_of(&instruction) == Primitive::permute;
  return !mixes_lanes && !instruction.mayHaveSideEffects();
}

/// How many runs it takes for the accumulators, and the operands beside them, to fit.
unsigned runs_needed(const llvm::Loop& loop, const Target& target) {
  if (!loop.isInnermost() || !loop.isLoopSimplifyForm() || loop.getExitingBlock() == nullptr ||
      loop.getExitBlock() == nullptr || !llvm::all_of(loop.blocks(), [](llvm::BasicBlock* block) {
        return llvm::all_of(*block, can_run_again);
      })) {
    return 1;
  }
  const unsigned registers = target.has_masks() ? 32 : 16;
  const unsigned pieces = vector_bytes / target.register_bytes;
  const std::size_t accumulators = llvm::count_if(loop.getExitBlock()->phis(), is_tpc_vector);
  unsigned runs = 1;
  while (runs < pieces && (accumulators + 1) * (pieces / runs) >= registers) runs *= 2;
  return accumulators < 2 ? 1 : runs;
}

/// The copies come first, one after another, and the original last. Results wait in memory, so that they do
/// not compete for registers with the runs that follow.
void run_again(llvm::Loop& loop, unsigned runs) {
  llvm::BasicBlock* preheader = loop.getLoopPreheader();
  llvm::BasicBlock* exit = loop.getExitBlock();
  llvm::Function& function = *preheader->getParent();
  llvm::BasicBlock& top = function.getEntryBlock();
  Builder builder(&top, top.begin(), llvm::TargetFolder(function.getDataLayout()));

  std::vector<std::pair<llvm::PHINode*, llvm::Value*>> results;
  for (llvm::PHINode& phi : exit->phis()) {
    if (is_tpc_vector(phi)) results.emplace_back(&phi, builder.CreateAlloca(phi.getType()));
  }
  const auto keep_lanes = [&](Val value, llvm::Value* place, unsigned run) {
    const Val mask =
        value.as_int().by_lane([&](unsigned lane) { return lane * runs / value.lanes() == run; });
    builder.CreateMaskedStore(value, place, llvm::Align(vector_bytes), nonzero(mask));
  };

  for (unsigned run = 1; run < runs; ++run) {
    auto* after = llvm::BasicBlock::Create(function.getContext(), "", &function);
    llvm::ValueToValueMapTy copies;
    llvm::SmallVector<llvm::BasicBlock*> blocks;
    for (llvm::BasicBlock* block : loop.blocks())
      copies[block] = blocks.emplace_back(llvm::CloneBasicBlock(block, copies, "", &function));
    copies[exit] = after;
    llvm::remapInstructionsInBlocks(blocks, copies);
    preheader->getTerminator()->replaceSuccessorWith(loop.getHeader(), blocks.front());
    loop.getHeader()->replacePhiUsesWith(preheader, after);
    preheader = after;
    builder.SetInsertPoint(after);
    for (const auto& [phi, place] : results) {
      llvm::Value* value = phi->getIncomingValue(0);
      keep_lanes({builder, copies.count(value) != 0 ? &*copies[value] : value}, place, run);
    }
    builder.CreateBr(loop.getHeader());
  }

  builder.SetInsertPoint(exit, exit->getFirstNonPHIIt());
  for (const auto& [phi, place] : results) {
    llvm::LoadInst* whole = builder.CreateLoad(phi->getType(), place, /*isVolatile=*/true);
    phi->replaceAllUsesWith(whole);
    const llvm::IRBuilderBase::InsertPointGuard after_load(builder);
    builder.SetInsertPoint(whole);
    keep_lanes({builder, phi}, place, 0);
  }
}

}  // namespace

void fit_accumulators(llvm::Function& box, const Target& target) {
  const LoopAnalyses analyses(box);
  std::vector<std::pair<llvm::Loop*, unsigned>> crowded;
  for (llvm::Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (const unsigned runs = runs_needed(*loop, target); runs > 1) crowded.emplace_back(loop, runs);
  }
  for (const auto& [loop, runs] : crowded) run_again(*loop, runs);
}

}  // namespace trencadis::codegen::cpu
