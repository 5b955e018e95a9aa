#include "codegen/intrinsics/call.h"

namespace trencadis::codegen {
namespace {

using language::Family;
using language::Half;

/// The bytes of a vector that an access covers, and the coordinates of the vector's byte 0.
struct Window {
  Parts coordinates;
  Val from;
  Val to;
};

/// In a tensor a predicate takes 32 bytes, lowest bit first.
bool moves_predicate(const Call& call) {
  const language::Intrinsic& intrinsic = call.intrinsic;
  return (call.has("value") ? intrinsic.operands[2].type : intrinsic.result).kind ==
         language::ValueType::Kind::predicate;
}

/// Memory starts at the given coordinates, wherever in the vector the window does.
/// Sizes and offsets count the tensor's elements, whatever the intrinsic's type.
Window window_of(const Call& call) {
  const Val tensor = call["tensor"];
  Window window{call.parts("ndx"), tensor.like(0), tensor.like(vector_bytes)};
  const Half half = call.variant<Half>();
  if (half == Half::low) window.to = tensor.like(vector_bytes / 2);
  if (moves_predicate(call)) window.to = tensor.like(vector_bytes / 8);
  if (call.has("value") && !call["value"].is_vector()) window.to = tensor.like(call["value"].bits() / 8);
  if (half != Half::high && !call.has("size")) return window;

  const Val element_shift = tensor_field(tensor, Field::element_shift).resize(32);
  if (half == Half::high) window.from = tensor.like(vector_bytes / 2);
  if (call.has("size")) {
    window.from = umin(window.from + ((call["offset"] & 0xff) << element_shift), window.to);
    window.to = umin(window.from + (((call["size"] & 0xff) + 1) << element_shift), window.to);
  }
  window.coordinates[0] = window.coordinates[0] - (window.from >> element_shift);
  return window;
}

/// SW_UNPACK and SW_PACK, by the code that says which widths they go between.
Val reorder(const Call& call, Val vector, unsigned code, Val (*order)(Val, unsigned)) {
  if (code == 3) call.unsupported("packing 4-bit elements");
  return order(vector.as_lanes(code == 0 ? 16 : 8), code == 2 ? 4 : 2).as(vector.type());
}

Val load(const Call& call) {
  const bool unpacks = call.has_switch(4);
  const unsigned code = unpacks ? call.switches(1, 2) : 0;
  const auto [coordinates, from, to] = window_of(call);
  const Val tensor = call["tensor"];
  Val loaded = Access::emit(Primitive::load, vector_type(call.builder, call.type),
                            {tensor, coordinates, from, to, current_pad(call.core, tensor), call.type});
  if (moves_predicate(call)) {
    const Val bytes = loaded.shuffle([](unsigned lane) { return lane / 8; });
    return nonzero(bytes & bytes.by_lane([](unsigned lane) { return 1 << (lane % 8); })).resize(8, true);
  }
  // Comparing 16-bit positions, because 256 does not fit a byte.
  const auto spread = [](Val bound) { return bound.resize(16).splat(vector_bytes); };
  const Val position = spread(from).by_lane([](unsigned byte) { return byte; });
  const Val covered = below(position - spread(from), spread(to - from)).resize(8, true);
  if (!unpacks) return blend(covered, loaded, call.income()[0]);
  return blend(reorder(call, covered, code, interleave), reorder(call, loaded, code, interleave),
               call.income()[0]);
}

struct Update {
  DType type;
  unsigned operation;
};

/// Nothing for a plain store.
std::optional<Update> update_of(const Call& call) {
  using enum DType;
  static constexpr std::array types{i8, i16, i32, u8, u16, u32, bf16, f32, f16, h8};
  const bool is_first_generation = call.core.arch == Arch::gaudi;
  if (!call.has("rmw") || call.field("rmw", is_first_generation ? 6 : 8, 1) == 0) return std::nullopt;
  const unsigned operation = call.field("rmw", 4, is_first_generation ? 2 : 3);
  if (operation > static_cast<unsigned>(UpdateOperation::max_0_add)) call.unsupported("this operation code");
  DType type = call.type;  // A test's descriptors have no type, so the intrinsic's stands for the tensor's.
  if (call.field("rmw", 7, 1) == 0) {
    const unsigned code = call.field("rmw", 0, 4);
    if (code >= types.size()) call.unsupported("this type code");
    type = types.at(code);
  }
  return Update{type, operation};
}

/// The vector whose bytes a store takes.
Val stored_vector(const Call& call) {
  const Val value = call["value"];
  if (!value.is_vector()) {
    if (call.has_switch(2)) call.unsupported("SW_ST_TNSR_S_BV64");
    return value.splat(vector_bytes / size_of(call.type));
  }
  if (!moves_predicate(call))
    return call.has_switch(2) ? reorder(call, value, call.switches(4, 2), deinterleave) : value;
  const Val bits = value & value.by_lane([](unsigned lane) { return 1 << (lane % 8); });
  Val gathered = bits.as_lanes(64);
  for (const int distance : {32, 16, 8}) gathered = gathered | (gathered >> distance);
  return gathered.as_lanes(8).shuffle([](unsigned lane) { return lane * 8 % vector_bytes; });
}

void store(const Call& call) {
  const Val value = stored_vector(call);
  const std::optional<Update> update = update_of(call);
  const auto [type, operation] = update.value_or(Update{call.type, 0});
  const auto [coordinates, from, to] = window_of(call);
  Access::emit(update ? Primitive::update : Primitive::store, call.builder.getVoidTy(),
               {call["tensor"], coordinates, from, to, value, type, operation});
}

Val pad_slot(Core& core, Val tensor) {
  return tensor.with(core.builder.CreateGEP(tensor.type(), core.pads, umin(tensor, max_tensors).get()));
}

void set_pad(const Call& call) {
  Val pattern = call["value"].as_int().resize(32);
  for (unsigned filled = call["value"].bits(); filled < 32; filled *= 2)
    pattern = pattern | (pattern << filled);
  call.builder.CreateStore(pattern, pad_slot(call.core, call["tensor"]));
}

Val dimension_field(const Call& call, Field field) {
  return tensor_field(call["tensor"], field, umin(call["dim"], max_rank - 1));
}

Access::Operands element_at(const Parts& address, Val data, DType type) {
  return {address.front(),
          llvm::ArrayRef(address).slice(1, max_rank),
          address.back(),
          address.back().like(0),
          data,
          type};
}

}  // namespace

Val current_pad(Core& core, Val tensor) {
  if (core.pads == nullptr) return tensor_field(tensor, Field::pad).resize(32);
  return tensor.with(core.builder.CreateLoad(tensor.type(), pad_slot(core, tensor)));
}

Val load_global(Core& core, const Parts& address, DType type) {
  return Access::emit(Primitive::load_element, scalar_type(core.builder, type),
                      element_at(address, current_pad(core, address.front()), type));
}

void store_global(const Parts& address, Val value, DType type) {
  Access::emit(Primitive::store_element, value.builder().getVoidTy(), element_at(address, value, type));
}

Parts emit_tensor_access(const Call& call) {
  switch (call.intrinsic.family) {
    case Family::ld_tnsr: return {load(call)};
    case Family::st_tnsr: store(call); return {};
    case Family::gen_addr: {
      if (call.has_switch(4)) call.unsupported("SW_DT_OVERRIDE");
      Parts address{call["tensor"]};
      address.append(call.parts("ndx"));
      address.push_back(word(call.builder, 0));
      return address;
    }
    case Family::ld_g: {
      const Val income = call.income()[0];
      const Val everywhere = load_global(call.core, call.parts("addr"), call.type).splat(income.lanes());
      if (!call.has("size")) return {everywhere};
      const auto spread = [&](Val bound) { return (bound & 0xff).resize(16).splat(income.lanes()); };
      const Val first = spread(call["offset"]);
      const Val lane = first.by_lane([](unsigned index) { return index; });
      return {select(below(lane - first, spread(call["size"]) + 1), everywhere, income)};
    }
    case Family::st_g: store_global(call.parts("addr"), call["value"], call.type); return {};
    case Family::get_dim_size: return {dimension_field(call, Field::size).resize(32)};
    case Family::get_dim_stride:
      return {dimension_field(call, Field::stride)
                  .ashr(tensor_field(call["tensor"], Field::element_shift))
                  .resize(32)};
    case Family::get_pad:
      return {current_pad(call.core, call["tensor"])
                  .resize(bits_of(call.type))
                  .as(scalar_type(call.builder, call.type))};
    case Family::set_pad: set_pad(call); return {};
    case Family::index_space_offset: return call.core.box_offset;
    default: return call.core.box_size;
  }
}

}  // namespace trencadis::codegen
