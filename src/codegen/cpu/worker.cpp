#include "codegen/cpu/worker.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <format>

#include "codegen/cpu/abi.h"
#include "codegen/passes.h"
#include "codegen/primitives.h"

namespace trencadis::codegen::cpu {
namespace {

/// About a millisecond's worth of instructions.
constexpr std::int64_t instructions_between_checks = 1 << 22;

llvm::Value* worker_of(Builder& builder) { return builder.GetInsertBlock()->getParent()->getArg(1); }

Builder builder_at(llvm::Instruction* position) {
  return {position->getParent(), position->getIterator(), llvm::TargetFolder(position->getDataLayout())};
}

/// Counts the instructions of one iteration. A loop with a small bound counts whole within its parent, and
/// any other gets its own checks, for which `costs` has its header.
std::int64_t measure(const llvm::Loop& loop, LoopAnalyses& analyses,
                     llvm::DenseMap<const llvm::BasicBlock*, std::int64_t>& costs) {
  std::int64_t cost = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    if (analyses.loops.getLoopFor(block) == &loop) cost += static_cast<std::int64_t>(block->size());
  }
  for (const llvm::Loop* inner : loop) cost += measure(*inner, analyses, costs);
  const std::int64_t whole = cost * analyses.evolution.getSmallConstantMaxTripCount(&loop);
  const bool is_short = whole != 0 && whole <= instructions_between_checks;
  costs[loop.getHeader()] = is_short ? 0 : cost;
  return is_short ? whole : 0;
}

/// Asks the worker, and keeps every register. A plain call would make the loop around it keep its values in
/// memory.
llvm::Function* make_stop_question(llvm::Function& entry) {
  llvm::LLVMContext& context = entry.getContext();
  auto* type = llvm::FunctionType::get(llvm::Type::getInt32Ty(context),
                                       entry.getFunctionType()->params().take_front(2), false);
  auto* question =
      llvm::Function::Create(type, llvm::Function::InternalLinkage, "should_stop", entry.getParent());
  question->addFnAttrs(llvm::AttrBuilder(context, entry.getAttributes().getFnAttrs()));
  question->addFnAttr("no_caller_saved_registers");
  const std::string features = entry.getFnAttribute("target-features").getValueAsString().str();
  question->addFnAttr("target-features", features + (features.empty() ? "" : ",") + "-vzeroupper");
  Builder builder(llvm::BasicBlock::Create(context, "", question), llvm::TargetFolder(entry.getDataLayout()));
  builder.CreateRet(
      call_worker(builder, offsetof(Worker, should_stop), builder.getInt32Ty(), {worker_of(builder)}));
  return question;
}

}  // namespace

Val load_argument_field(Builder& builder, unsigned argument, Val offset, llvm::Type* type) {
  llvm::LoadInst* load = builder.CreateLoad(
      type, builder.CreatePtrAdd(builder.GetInsertBlock()->getParent()->getArg(argument), offset));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(builder.getContext(), {}));
  return {builder, load};
}

Val call_worker(Builder& builder, std::size_t offset, llvm::Type* result,
                llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  const Val function =
      load_argument_field(builder, 1, word(builder, static_cast<std::int64_t>(offset)), builder.getPtrTy());
  return {builder, builder.CreateCall(llvm::FunctionType::get(result, types, false), function, arguments)};
}

void lower_reports(llvm::Function& entry) {
  for (llvm::CallInst* call : calls_of(entry, Primitive::print)) {
    Builder builder = builder_at(call);
    replace(*call, call_worker(builder, offsetof(Worker, print), call->getType(),
                               {call->getArgOperand(0), call->getArgOperand(1)}));
  }
  for (llvm::CallInst* call : calls_of(entry, Primitive::fault)) {
    Builder builder = builder_at(call);
    call_worker(builder, offsetof(Worker, fault), call->getType(),
                {worker_of(builder), call->getArgOperand(0)});
    split_off_rest(builder);
    builder.CreateRetVoid();
    call->eraseFromParent();
  }
  llvm::removeUnreachableBlocks(entry);
}

void add_stop_checks(llvm::Function& entry) {
  llvm::DenseMap<const llvm::BasicBlock*, std::int64_t> loop_costs;
  llvm::MapVector<llvm::BasicBlock*, std::int64_t> checks;
  {
    LoopAnalyses analyses(entry);
    for (const llvm::Loop* loop : analyses.loops) measure(*loop, analyses, loop_costs);
    // Every cycle has a back edge, even one that `goto` made and that is no loop to LLVM.
    llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
    llvm::FindFunctionBackedges(entry, back_edges);
    for (const auto& [from, to] : back_edges) {
      const bool is_loop = analyses.dominators.dominates(to, from);
      const std::int64_t cost = is_loop ? loop_costs.lookup(to) : instructions_between_checks / 16;
      if (cost != 0) checks[const_cast<llvm::BasicBlock*>(to)] = cost;
    }
  }
  if (checks.empty()) return;

  Builder builder = builder_at(&*entry.getEntryBlock().begin());
  llvm::AllocaInst* fuel = builder.CreateAlloca(builder.getInt64Ty());
  builder.CreateStore(builder.getInt64(instructions_between_checks), fuel);
  llvm::Function* question = make_stop_question(entry);
  auto* stop = llvm::BasicBlock::Create(entry.getContext(), "stop", &entry);
  llvm::ReturnInst::Create(entry.getContext(), stop);
  for (const auto& [block, cost] : checks) {
    builder.SetInsertPoint(block, block->getFirstNonPHIIt());
    const Val left = Val(builder, builder.CreateLoad(builder.getInt64Ty(), fuel)) - cost;
    builder.CreateStore(left, fuel);
    llvm::BasicBlock* rest = split_off_rest(builder);
    auto* ask = llvm::BasicBlock::Create(entry.getContext(), "ask", &entry);
    builder.CreateCondBr(less(left, 0), ask, rest,
                         llvm::MDBuilder(entry.getContext()).createUnlikelyBranchWeights());
    builder.SetInsertPoint(ask);
    builder.CreateStore(builder.getInt64(instructions_between_checks), fuel);
    builder.CreateCondBr(
        nonzero({builder, builder.CreateCall(question, {entry.getArg(0), worker_of(builder)})}), stop, rest);
  }
  llvm::DominatorTree dominators(entry);
  llvm::PromoteMemToReg({fuel}, dominators);
}

void move_locals_to_scratch(llvm::Function& entry) {
  std::vector<std::pair<llvm::Value*, llvm::Type*>> objects;
  for (llvm::Instruction& instruction : entry.getEntryBlock()) {
    if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
      objects.emplace_back(variable, variable->getAllocatedType());
  }
  for (llvm::GlobalVariable& global : entry.getParent()->globals()) {
    if (global.isConstant()) continue;
    llvm::convertUsersOfConstantsToInstructions({&global}, &entry);
    objects.emplace_back(&global, global.getValueType());
  }

  Builder builder = builder_at(&*entry.getEntryBlock().begin());
  const Val scratch =
      load_argument_field(builder, 1, word(builder, offsetof(Worker, scratch)), builder.getPtrTy());
  std::uint64_t used = 0;
  for (const auto& [object, type] : objects) {
    const std::uint64_t bytes = entry.getDataLayout().getTypeAllocSize(type);
    const llvm::Align alignment = object->getPointerAlignment(entry.getDataLayout());
    used = llvm::alignTo(used, alignment);
    llvm::Value* place = builder.CreatePtrAdd(scratch, builder.getInt64(used));
    const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(object);
    if (global != nullptr && global->getInitializer()->isNullValue() && !global->use_empty())
      builder.CreateMemSet(place, builder.getInt8(0), bytes, alignment);
    object->replaceAllUsesWith(place);
    used += bytes;
  }
  if (used > scratch_bytes) {
    throw InputError(std::format("the kernel needs {} KiB of local memory, and the limit is {} KiB",
                                 used >> 10, scratch_bytes >> 10));
  }
  for (const auto& [object, type] : objects) {
    if (auto* global = llvm::dyn_cast<llvm::GlobalVariable>(object)) {
      global->eraseFromParent();
    } else {
      llvm::cast<llvm::Instruction>(object)->eraseFromParent();
    }
  }
}

}  // namespace trencadis::codegen::cpu
