#include <algorithm>

#include "codegen/intrinsics/call.h"
#include "kernel/float_format.h"

namespace trencadis::codegen {
namespace {

using language::Family;

class Conversion {
 public:
  explicit Conversion(const Call& call) : call_(call), from_(call.type), to_(call.intrinsic.result.element) {
    const bool is_exact = is_float(from_) == is_float(to_) && (!is_float(to_) || to_ == DType::f32);
    if (!is_exact || call.has("shift")) rounding_ = call.conversion_rounding();
    clips_ = is_float(to_) && call.has_switch(20);
  }

  /// One vector to one. A wider result comes from the first of the lanes that each of its own covers.
  [[nodiscard]] Val single() const {
    const Parts parts = widen(call_["a"], from_);
    const std::size_t step = std::max<std::size_t>(1, size_of(to_) / size_of(from_));
    Parts taken;
    for (std::size_t index = 0; index < parts.size(); index += step) taken.push_back(parts[index]);
    return finish(taken, 1)[0];
  }

  /// A narrower result goes to one of the lanes that each source lane covers.
  [[nodiscard]] Val into_lane() const {
    const unsigned ways = size_of(from_) / size_of(to_);
    const unsigned chosen = call_.has("lane") ? call_.field("lane", 0, ways / 2) : 0;
    const Val everywhere = finish(widen_members(Parts(ways, call_["a"]), from_), 1)[0];
    const Val mask = everywhere.by_lane([&](unsigned lane) { return lane % ways == chosen ? -1 : 0; });
    return blend(mask, everywhere, call_.income()[0]);
  }

  /// Each narrow vector pairs with a run of wide ones, whose lanes it holds in turn unless SW_LINEAR is set.
  [[nodiscard]] Parts all() const {
    const llvm::ArrayRef<Val> sources = call_.parts("a");
    const unsigned groups = std::min<unsigned>(sources.size(), call_.intrinsic.result.members);
    const unsigned sources_each = sources.size() / groups;
    const unsigned results_each = call_.intrinsic.result.members / groups;
    const bool is_linear = call_.has_switch(24);
    Parts results;
    for (std::size_t group = 0; group < groups; ++group) {
      Parts own(sources.slice(group * sources_each, sources_each));
      if (is_linear && results_each > 1) own[0] = interleave(own[0], results_each);
      own = finish(widen_members(own, from_), results_each);
      if (is_linear && sources_each > 1) own[0] = deinterleave(own[0], sources_each);
      results.append(own);
    }
    return results;
  }

 private:
  /// For each part, the lowest byte of the lane of `shift` that lies where its source does or, for `_all`,
  /// its result.
  [[nodiscard]] Parts shift_counts(std::size_t parts) const {
    if (!call_.has("shift")) return {};
    const Val shift = call_["shift"];
    if (!shift.is_vector()) return {shift};
    const DType lane_type = call_.intrinsic.family == Family::convert_all ? to_ : from_;
    const Parts own = widen(shift.as_lanes(bits_of(lane_type)), lane_type);
    Parts counts;
    for (std::size_t index = 0; index < parts; ++index)
      counts.push_back(own[index * own.size() / parts].resize(8));
    return counts;
  }

  [[nodiscard]] Parts finish(Parts parts, unsigned members) const {
    const Parts counts = shift_counts(parts.size());
    for (auto [index, part] : llvm::enumerate(parts)) {
      part = counts.empty()
                 ? convert_part(part, from_, to_, rounding_)
                 : saturate(rescale(part.resize(64, is_signed_integer(from_)), counts[index], rounding_),
                            true, to_)
                       .resize(32);
    }
    return narrow_members(parts, to_, members, rounding_, clips_);
  }

  const Call& call_;
  DType from_;
  DType to_;
  Rounding rounding_ = Rounding::nearest_even;
  bool clips_ = false;
};

}  // namespace

Parts emit_conversion(const Call& call) {
  const Conversion conversion(call);
  switch (call.intrinsic.family) {
    case Family::convert: return {conversion.single()};
    case Family::convert_lane: return {conversion.into_lane()};
    default: return conversion.all();
  }
}

}  // namespace trencadis::codegen
