#include "codegen/cpu/memory_hints.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include "codegen/cpu/sampler.h"

namespace trencadis::codegen::cpu {
namespace {

constexpr unsigned narrowest_streaming_store = 16;

struct Prefetch {
  Access load;
  Extents ahead;
  /// Of several loads of the same data, the one in the longest loop body has most time to hide the wait.
  std::size_t slack;
};

Extents times(Extents movement, std::int64_t count) {
  for (std::int32_t& step : movement) step = static_cast<std::int32_t>(step * count);
  return movement;
}

/// Where a load will be reading a little later, if the CPU could use the hint.
std::optional<Prefetch> plan_prefetch(const Access& load, const Schedule& schedule, Sampler& sampler) {
  constexpr std::int64_t stream_distance = 4096;
  constexpr std::int64_t strides_ahead = 8;
  const llvm::Loop* loop = sampler.analyses().loops.getLoopFor(load.call().getParent());
  const std::size_t slack = load.call().getParent()->size();
  const auto movement = sampler.movement(load, schedule.order[0]);
  const std::int64_t jump = movement ? std::abs(sampler.bytes_between(load, *movement)) : 0;
  const auto steps = loop != nullptr ? sampler.steps(load, *loop) : std::nullopt;
  const std::int64_t step = steps ? std::abs(sampler.bytes_between(load, *steps)) : 0;

  constexpr double most_streams = 16;
  const bool is_long_loop = sampler.frequency(*load.call().getParent(), sampler.middle()) > most_streams;
  if (steps && step > Sampler::near_bytes && is_long_loop)
    return Prefetch{load, times(*steps, strides_ahead), slack};
  if (!movement || jump == 0) return std::nullopt;
  if (jump <= Sampler::near_bytes) return Prefetch{load, times(*movement, stream_distance / jump), slack};
  return Prefetch{load, *movement, slack};
}

}  // namespace

void mark_streaming_stores(llvm::Function& box, const Program& program, const Specialization& facts) {
  if (facts.placement.streamed == 0) return;
  LoopAnalyses analyses(box);
  for (const Access& access : Access::all_in(box)) {
    const unsigned tensor = access.known_tensor().value_or(max_tensors);
    if (access.kind() != Primitive::store || !access.covers_whole_vector() ||
        tensor >= program.tensors.size() || program.tensors[tensor].is_read ||
        ((facts.placement.streamed & ~facts.placement.aliased) >> tensor & 1) == 0) {
      continue;
    }
    const unsigned zeros =
        analyses.evolution.getMinTrailingZeros(analyses.evolution.getSCEV(access.coordinate(0)));
    const unsigned alignment =
        std::min(facts.placement.alignment, 1U << std::min(zeros + facts.tensors[tensor].element_shift, 8U));
    if (alignment >= narrowest_streaming_store) access.set_streaming(alignment);
  }
}

void add_prefetches(llvm::Function& box, const Schedule& schedule, const Specialization& facts) {
  if (facts.placement.residence == Residence::core_cache) return;
  Sampler sampler(box, facts);
  std::vector<Prefetch> prefetches;
  for (const Access& load : Access::all_in(box)) {
    const auto planned = load.kind() == Primitive::load && load.known_tensor()
                             ? plan_prefetch(load, schedule, sampler)
                             : std::nullopt;
    if (!planned) continue;
    const auto same = std::ranges::find_if(prefetches, [&](const Prefetch& other) {
      return other.ahead == planned->ahead && sampler.start_together(other.load, load);
    });
    if (same == prefetches.end()) {
      prefetches.push_back(*planned);
    } else if (planned->slack > same->slack) {
      *same = *planned;
    }
  }

  Builder builder(box.getContext(), llvm::TargetFolder(box.getDataLayout()));
  for (const auto& [load, ahead, slack] : prefetches) {
    builder.SetInsertPoint(&load.call());
    Parts coordinates;
    for (unsigned axis = 0; axis < max_rank; ++axis)
      coordinates.push_back(Val(builder, load.coordinate(axis)) + ahead.at(axis));
    const Val none = word(builder, 0);
    Access::emit(Primitive::prefetch, builder.getVoidTy(),
                 {none.with(load.tensor()), coordinates, none, none, none, load.element()});
  }
}

}  // namespace trencadis::codegen::cpu
