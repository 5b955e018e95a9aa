#include "codegen/intrinsics/call.h"
#include "kernel/float_format.h"

namespace trencadis::codegen {
namespace {

using language::Family;
using language::Relation;
using enum llvm::CmpInst::Predicate;

// By Relation.
constexpr std::array float_predicates{FCMP_OEQ, FCMP_UNE, FCMP_OLT, FCMP_OLE, FCMP_OGT, FCMP_OGE};
constexpr std::array signed_predicates{ICMP_EQ, ICMP_NE, ICMP_SLT, ICMP_SLE, ICMP_SGT, ICMP_SGE};
constexpr std::array unsigned_predicates{ICMP_EQ, ICMP_NE, ICMP_ULT, ICMP_ULE, ICMP_UGT, ICMP_UGE};

/// A truth value for each lane.
Val test(const Call& call) {
  const Val a = call["a"];
  const Val b = call["b"];
  const unsigned relation = call.intrinsic.variant;
  const bool tests_mask = call.variant<Relation>() == Relation::eq && call.has_switch(0);
  if (tests_mask) return equal(a.as_int() & b.as_int(), 0);
  if (!is_float(call.type)) {
    return compare((is_signed_integer(call.type) ? signed_predicates : unsigned_predicates).at(relation), a,
                   b);
  }
  if (call.has_switch(2)) call.unsupported("SW_SUP_NAN");
  Parts truths = widen(a, call.type);
  for (auto [x, y] : llvm::zip_equal(truths, widen(b, call.type)))
    x = compare(float_predicates.at(relation), x, y);
  if (truths.size() == 1) return truths[0];
  for (Val& truth : truths) truth = truth.resize(32, true);
  return less(narrow(truths, integer_type(size_of(call.type), true)), 0);
}

}  // namespace

Parts emit_comparison(const Call& call) {
  const Val holds = test(call);
  if (call.intrinsic.family == Family::cmp)
    return {holds.is_vector() ? holds.resize(bits_of(call.type), true) : holds};
  Parts result{select(holds, call["c"], call["d"])};
  if (call.intrinsic.family == Family::sel2) result.push_back(select(holds, call["a"], call["b"]));
  return result;
}

}  // namespace trencadis::codegen
