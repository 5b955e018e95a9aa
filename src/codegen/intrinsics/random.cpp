// The random generators: one of 64 words, and one of a single word.

#include "codegen/intrinsics/call.h"

namespace trencadis::codegen {
namespace {

/// Marsaglia's xorshift, a linear feedback register that passes through every word but zero.
Val advance(Val state) {
  state = state ^ (state << 13);
  state = state ^ (state >> 17);
  return state ^ (state << 5);
}

Val scramble(Val value) { return advance((value + 0x7f4a7c15) * 0x9e3779b1U) * 0x85ebca6bU; }

}  // namespace

Val first_random_state(const Parts& box_offset, unsigned words) {
  Val state = box_offset[0].like(words);
  for (const Val coordinate : box_offset) state = scramble(state ^ coordinate);
  if (words > 1) state = state.splat(words) + state.splat(words).by_lane([](unsigned lane) { return lane; });
  state = advance(scramble(state));
  return select(nonzero(state), state, 1);
}

Parts emit_random(const Call& call) {
  const bool reads = call.intrinsic.family == language::Family::read_lfsr;
  const bool advances = reads && !call.has_switch(0);
  const Val like = reads ? call.income()[0] : call["value"];
  llvm::AllocaInst* variable = call.core.random_states.at(like.is_vector() ? 1 : 0);
  const Val state = like.with(call.builder.CreateLoad(variable->getAllocatedType(), variable));
  if (advances || !reads) {
    call.builder.CreateStore(call.where_enabled(reads ? advance(state) : like.as(state.type()), state),
                             variable);
  }
  return reads ? Parts{state.as(like.type())} : Parts();
}

}  // namespace trencadis::codegen
