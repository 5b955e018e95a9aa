#include "codegen/cpu/schedule.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>
#include <numeric>

#include "codegen/cpu/sampler.h"

namespace trencadis::codegen::cpu {
namespace {

/// In units of one vector load.
double cost_of(const Access& access) {
  if (access.kind() == Primitive::update) return 16;
  return access.is_element() ? 0.25 : 1;
}

/// Arithmetic outside a kernel's loops is left out, because it will be hoisted out of ours as well.
double box_cost(llvm::Function& function, Sampler& sampler, const Sampler::Box& box) {
  double total = 0;
  for (llvm::BasicBlock& block : function) {
    const bool is_in_loop = sampler.analyses().loops.getLoopFor(&block) != nullptr;
    double cost = 0;
    for (llvm::Instruction& instruction : block) {
      if (const auto access = Access::of(instruction)) {
        cost += cost_of(*access);
      } else if (auto* transfer = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
        cost += static_cast<double>(transfer->getLengthInBytes().value_or(llvm::APInt(1, 0)).getZExtValue()) / vector_bytes;
      } else if (is_in_loop && instruction.getType()->isVectorTy()) {
        cost += 0.25;
      }
    }
    if (cost != 0) total += cost * sampler.frequency(block, box);
  }
  return total;
}

std::int32_t choose_tile(llvm::Function& function, Sampler& sampler, Sampler::Box box, unsigned dimension) {
  const double alone = box_cost(function, sampler, box);
  box.size.at(dimension) = 2;
  const double per_member = box_cost(function, sampler, box) - alone;
  const double shared = alone - per_member;
  if (shared <= 2 * per_member) return 1;
  constexpr double wanted_ratio = 16;
  const double members = per_member > 0 ? std::ceil(wanted_ratio * shared / per_member) : HUGE_VAL;
  return static_cast<std::int32_t>(std::min<double>(members, std::numeric_limits<std::int32_t>::max()));
}

/// How much new memory a step along the dimension brings in, where a far jump counts for more than a near one.
double traffic(llvm::Function& function, Sampler& sampler, unsigned dimension) {
  constexpr double near_bytes = 1024;
  constexpr double unknown_jump = 1 << 20;
  double total = 0;
  for (const Access& access : Access::all_in(function)) {
    const auto movement = sampler.movement(access, dimension);
    const double jump = movement ? std::abs(static_cast<double>(sampler.bytes_between(access, *movement))) : unknown_jump;
    if (jump == 0) continue;
    const double penalty = jump <= near_bytes ? 1 + jump / near_bytes : 3 + std::log2(jump / near_bytes) / 8;
    const double bytes = access.is_element() ? 4 : vector_bytes;
    total += bytes * penalty * sampler.frequency(*access.call().getParent(), sampler.middle());
  }
  return total;
}

}  // namespace

Schedule choose_schedule(llvm::Function& box, const Specialization& facts) {
  Sampler sampler(box, facts);
  Schedule schedule{};
  std::array<double, max_rank> cost{};
  for (unsigned dimension = 0; dimension < max_rank; ++dimension) {
    const std::int32_t extent = facts.index_space.at(dimension);
    schedule.tile.at(dimension) = extent == 1 ? 1 : std::min(extent, choose_tile(box, sampler, sampler.middle(), dimension));
    cost.at(dimension) = extent == 1 ? HUGE_VAL : traffic(box, sampler, dimension);
  }
  std::iota(schedule.order.begin(), schedule.order.end(), 0);
  std::ranges::stable_sort(schedule.order, {}, [&](std::int32_t dimension) { return cost.at(dimension); });
  return schedule;
}

void fix_box_sizes(llvm::Function& box, const Schedule& schedule) {
  for (unsigned dimension = 0; dimension < max_rank; ++dimension) {
    llvm::Argument* size = box.getArg(max_rank + dimension);
    if (schedule.tile.at(dimension) == 1) size->replaceAllUsesWith(llvm::ConstantInt::get(size->getType(), 1));
  }
}

llvm::Function& build_entry(llvm::Function& box, const Schedule& schedule, const Specialization& facts) {
  llvm::LLVMContext& context = box.getContext();
  llvm::Type* pointer = llvm::PointerType::getUnqual(context);
  auto* entry = llvm::Function::Create(llvm::FunctionType::get(box.getReturnType(), {pointer, pointer, pointer}, false),
                                       llvm::Function::ExternalLinkage, entry_name, box.getParent());
  entry->setDoesNotThrow();
  Builder builder(llvm::BasicBlock::Create(context, "", entry), llvm::TargetFolder(box.getDataLayout()));

  std::array<Val, 2 * max_rank> bounds;
  for (auto [index, bound] : llvm::enumerate(bounds)) {
    llvm::LoadInst* load = builder.CreateLoad(builder.getInt32Ty(), builder.CreateConstGEP1_32(builder.getInt32Ty(), entry->getArg(2), index));
    const std::int64_t first = index < max_rank ? 0 : 1;
    const llvm::APInt end(32, first + facts.index_space.at(index % max_rank));
    load->setMetadata(llvm::LLVMContext::MD_range, llvm::MDBuilder(context).createRange(llvm::APInt(32, first), end));
    bound = {builder, load};
  }

  llvm::SmallVector<llvm::Value*> arguments(2 * max_rank, builder.getInt32(1));
  std::vector<std::function<void()>> loop_ends;
  for (const std::int32_t dimension : llvm::reverse(schedule.order)) {
    arguments[dimension] = builder.getInt32(0);
    if (facts.index_space.at(dimension) == 1) continue;
    llvm::BasicBlock* before = builder.GetInsertBlock();
    builder.SetInsertPoint(builder.CreateBr(llvm::BasicBlock::Create(context, "", entry))->getSuccessor(0));
    llvm::PHINode* offset = builder.CreatePHI(builder.getInt32Ty(), 2);
    offset->addIncoming(bounds.at(dimension), before);
    const Val end = bounds.at(max_rank + dimension);
    const std::int32_t tile = schedule.tile.at(dimension);
    const Val size = tile == 1 ? end.like(1) : min(end - end.with(offset), tile);
    arguments[dimension] = offset;
    arguments[max_rank + dimension] = size;
    loop_ends.emplace_back([=, &builder, &context] {
      const Val next = end.with(builder.CreateAdd(offset, size, "", true, true));
      offset->addIncoming(next, builder.GetInsertBlock());
      auto* after = llvm::BasicBlock::Create(context, "", entry);
      builder.CreateCondBr(less(next, end), offset->getParent(), after);
      builder.SetInsertPoint(after);
    });
  }
  llvm::CallInst* call = builder.CreateCall(&box, arguments);
  for (const auto& close : llvm::reverse(loop_ends)) close();
  builder.CreateRetVoid();

  llvm::InlineFunctionInfo info;
  llvm::InlineFunction(*call, info, false, nullptr, /*InsertLifetime=*/false);
  box.eraseFromParent();
  return *entry;
}

}  // namespace trencadis::codegen::cpu
