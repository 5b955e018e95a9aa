// A vector is 4 dual groups, each of 2 groups of 32 bytes. Only `mov_dual_group` and the reductions cross
// from one dual group to another.

#include "codegen/intrinsics/call.h"
#include "kernel/float_format.h"

namespace trencadis::codegen {
namespace {

using language::Family;
using language::Reduction;

constexpr unsigned group_bytes = dual_group_bytes / 2;
constexpr unsigned groups = vector_bytes / group_bytes;

/// The lowest byte of each lane of `b` names an element (bits 0-4) of a group (bit 5), if bit 7 is set.
Val shuffle(const Call& call) {
  const Val a = call["a"];
  const unsigned bits = a.bits();
  const unsigned per_word = 32 / bits;
  const unsigned per_group = group_bytes * 8 / bits;
  const DType lane_type = integer_type(bits / 8, false);
  const Val control = call["b"].as_lanes(bits);
  Parts picked = widen(control, lane_type);
  for (Val& part : picked) {
    const Val element = (part & (per_group - 1)) + ((part >> 5) & 1) * per_group;
    const Val slot = lanewise(Primitive::permute, {a.as_lanes(32), element >> llvm::Log2_32(per_word)});
    part = slot >> ((element & (per_word - 1)) * bits);
  }
  return select(nonzero(control & 0x80), narrow(picked, lane_type).as(a.type()), call.income()[0]);
}

/// Moves whole groups. Group g is written if bit g of `enabled` is set, in the bytes that the mask `b` names.
Val move_groups(const Call& call, Val enabled, llvm::function_ref<unsigned(unsigned)> source_of) {
  constexpr unsigned words = group_bytes / 4;
  const Val moved = call["a"].as_lanes(32).shuffle(
      [&](unsigned lane) { return source_of(lane / words) * words + lane % words; });
  const auto bit_by_byte = [](Val bits, llvm::function_ref<unsigned(unsigned)> bit_of) {
    const Val spread = bits.splat(vector_bytes);
    return nonzero(spread & spread.by_lane([&](unsigned byte) { return std::int64_t{1} << bit_of(byte); }));
  };
  const Val written = bit_by_byte(enabled, [](unsigned byte) { return byte / group_bytes; }) &
                      bit_by_byte(call["b"], [](unsigned byte) { return byte % group_bytes; });
  return blend(written.resize(8, true).as_lanes(32), moved, call.income()[0]).as(call["a"].type());
}

Val swap_groups(const Call& call) {
  const Val switches = call["switches"];
  Val enabled = switches.like(0);
  for (unsigned group = 0; group < groups; ++group) {
    enabled = enabled | (((switches >> (group % 2)) & (switches >> (2 + group / 2)) & 1) << group);
  }
  return move_groups(call, enabled, [](unsigned group) { return group ^ 1; });
}

Val move_dual_group(const Call& call) {
  const bool is_packed = call.has("control");
  const unsigned source = call.field(is_packed ? "control" : "src_dg", 0, 2);
  const Val groups_named = call["switches"] >> 12;
  const Val enabled = ((is_packed ? groups_named | (call["control"] >> 4) : groups_named) & 3)
                      << (((is_packed ? call["control"] >> 2 : call["dest_dg"]) & 3) * 2);
  return move_groups(call, enabled, [&](unsigned group) { return 2 * source + group % 2; });
}

Val move_all_dual_groups(const Call& call) {
  constexpr std::array names{"sdg0", "sdg1", "sdg2", "sdg3"};
  std::array<unsigned, names.size()> sources{};
  for (auto [index, source] : llvm::enumerate(sources)) {
    source = call.has("control") ? call.field("control", 2 * index, 2) : call.field(names.at(index), 0, 2);
  }
  return move_groups(call, call["switches"] >> 16,
                     [&](unsigned group) { return 2 * sources.at(group / 2) + group % 2; });
}

/// Closes the gaps that `pack` leaves: the first half or quarter of each dual group, one after another.
Val pack_dual_groups(const Call& call) {
  constexpr unsigned span = dual_group_bytes / 4;
  const unsigned kept = span / (call.has_switch(2) ? 4 : 2);
  const Val words = call["a"].as_lanes(32);
  const Val packed = words.shuffle([&](unsigned lane) { return lane / kept % 4 * span + lane % kept; });
  const Val is_written = words.by_lane([&](unsigned lane) { return lane < 4 * kept ? -1 : 0; });
  return blend(is_written, packed, call.income()[0]).as(call["a"].type());
}

/// Moves lanes within each dual group. A lane for which `source_of` gives nothing keeps the income.
Val move_in_dual_groups(const Call& call, llvm::function_ref<std::optional<unsigned>(unsigned)> source_of) {
  const Val a = call["a"];
  const unsigned span = dual_group_bytes / size_of(call.type);
  llvm::SmallVector<int, vector_bytes> mask;
  for (unsigned lane = 0; lane < a.lanes(); ++lane) {
    const auto source = source_of(lane % span);
    mask.push_back(static_cast<int>(source ? lane - lane % span + *source : a.lanes() + lane));
  }
  return a.with(call.builder.CreateShuffleVector(a, call.income()[0], mask));
}

Val pack_or_unpack(const Call& call) {
  const unsigned per_group = group_bytes / size_of(call.type);
  const unsigned group = call.switches(8, 1);
  const unsigned stride = call.has_switch(9) ? 4 : 2;
  if (call.intrinsic.family == Family::pack) {
    const unsigned count = per_group / stride;
    return move_in_dual_groups(call, [&](unsigned lane) {
      return lane / count == group ? std::optional(group * per_group + lane % count * stride) : std::nullopt;
    });
  }
  const unsigned first = group * per_group + (stride == 4 ? call.switches(10, 1) * per_group / 2 : 0);
  const unsigned sub_lane = call.switches(11, 2) % stride;
  return move_in_dual_groups(call, [&](unsigned lane) {
    return lane % stride == sub_lane ? std::optional(first + lane / stride) : std::nullopt;
  });
}

/// The order of the pairs is the card's for f32, so that sums agree to the bit.
Val reduce(const Call& call) {
  const DType type = call.type;
  const auto combine = [&](Val a, Val b) {
    switch (call.variant<Reduction>()) {
      case Reduction::min: return minimum(a, b, type);
      case Reduction::max: return maximum(a, b, type);
      case Reduction::add: return is_float(type) ? saturating_add(a, b, type) : a + b;
      default: break;
    }
    return is_float(type) ? map_parts(a, b, type, [](Val x, Val y) { return x * y; }) : a * b;
  };
  Val result = call["a"];
  for (const unsigned bytes_apart : {64, 128, 32, 1, 2, 4, 8, 16}) {
    const unsigned distance = bytes_apart / size_of(type);
    if (distance != 0)
      result = combine(result, result.shuffle([&](unsigned lane) { return lane ^ distance; }));
  }
  return result.shuffle([](unsigned) { return 0U; });
}

/// The first lane that holds the extreme, and its value. Neighbours meet first, so a tie keeps the lower
/// lane.
Parts locate_extreme(const Call& call) {
  const auto relation =
      call.variant<Reduction>() == Reduction::argmin ? language::Relation::less : language::Relation::grt;
  Val value = call["a"];
  Val lane = value.as_int().by_lane([](unsigned index) { return index; });
  for (unsigned distance = 1; distance < value.lanes(); distance *= 2) {
    const auto across = [&](unsigned index) { return index ^ distance; };
    const Val other = value.shuffle(across);
    const Val wins = relate(relation, other, value, call.type);
    value = select(wins, other, value);
    lane = select(wins, lane.shuffle(across), lane);
  }
  const auto first = [](unsigned) { return 0U; };
  return {lane.shuffle(first), value.shuffle(first)};
}

}  // namespace

Parts emit_lane_move(const Call& call) {
  switch (call.intrinsic.family) {
    case Family::lane_id: return {call.income()[0].by_lane([](unsigned lane) { return lane; })};
    case Family::shuffle: return {shuffle(call)};
    case Family::mov_group: return {swap_groups(call)};
    case Family::mov_dual_group: return {move_dual_group(call)};
    case Family::mov_dual_group_all: return {move_all_dual_groups(call)};
    case Family::mov_dual_group_pack: return {pack_dual_groups(call)};
    case Family::pack:
    case Family::unpack: return {pack_or_unpack(call)};
    default:
      return call.variant<Reduction>() >= Reduction::argmin ? locate_extreme(call) : Parts{reduce(call)};
  }
}

}  // namespace trencadis::codegen
