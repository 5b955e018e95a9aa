#include "codegen/cpu/memory_hints.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include "codegen/cpu/sampler.h"

namespace trencadis::codegen::cpu {
namespace {

constexpr unsigned narrowest_streaming_store = 16;

bool covers_whole_vector(const Access& access) {
  const auto* from = llvm::dyn_cast<llvm::ConstantInt>(access.from());
  const auto* to = llvm::dyn_cast<llvm::ConstantInt>(access.to());
  return from != nullptr && from->isZero() && to != nullptr && to->equalsInt(vector_bytes);
}

}  // namespace

void mark_streaming_stores(llvm::Function& box, const Program& program, const Specialization& facts) {
  if (facts.placement.streamed == 0) return;
  LoopAnalyses analyses(box);
  for (const Access& access : Access::all_in(box)) {
    const unsigned tensor = access.known_tensor().value_or(max_tensors);
    if (access.kind() != Primitive::store || !covers_whole_vector(access) || tensor >= program.tensors.size() ||
        program.tensors[tensor].is_read || ((facts.placement.streamed & ~facts.placement.aliased) >> tensor & 1) == 0) {
      continue;
    }
    const unsigned zeros = analyses.evolution.getMinTrailingZeros(analyses.evolution.getSCEV(access.coordinate(0)));
    const unsigned alignment = std::min(facts.placement.alignment, 1U << std::min(zeros + facts.tensors[tensor].element_shift, 8U));
    if (alignment >= narrowest_streaming_store) access.set_streaming(alignment);
  }
}

void add_prefetches(llvm::Function&, const Schedule&, const Specialization&) {}

}  // namespace trencadis::codegen::cpu
