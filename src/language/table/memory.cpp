#include "language/table/table.h"

namespace trencadis::language::table {
namespace {

constexpr std::array<std::pair<const char*, Half>, 3> halves{
    {{"", Half::both}, {"_low", Half::low}, {"_high", Half::high}}};
constexpr const char* no_addresses = "tensors here have no 64-bit addresses that a kernel can compute with";

constexpr Operand coordinates{"ndx", int5};
constexpr Operand tensor{"tensor", word};
constexpr Operand size{"size", word};
constexpr Operand offset{"offset", word};
constexpr Operand rmw{"rmw", word};

void add_vector_access(Table& table, DType t) {
  const auto load = [&](const std::string& op, std::vector<Operand> rest, Half half, Arch since) {
    rest.insert(rest.begin(), {coordinates, tensor});
    table.add({name(Kind::vector, t, op), Family::ld_tnsr, t, vector(t), rest}, half, since);
    table.refuse(name(Kind::vector, t, op + "_direct"), no_addresses);
  };
  const auto store = [&](const std::string& op, std::vector<Operand> rest, Half half) {
    rest.insert(rest.begin(), {coordinates, tensor, {"value", vector(t)}});
    table.add({vector_name(t, op), Family::st_tnsr, t, nothing, rest}, half);
    table.refuse(vector_name(t, op + "_direct"), no_addresses);
  };
  const bool can_update = t != f8;
  for (const auto& [suffix, half] : halves) {
    load(std::format("ld_tnsr{}", suffix), {}, half, Arch::gaudi);
    load(std::format("ld_tnsr{}_partial", suffix), {size, offset}, half,
         half == Half::both ? Arch::gaudi : Arch::gaudi2);
    store(std::format("st_tnsr{}", suffix), {}, half);
    if (can_update) store(std::format("st_tnsr{}_rmw", suffix), {rmw}, half);
  }
  store("st_tnsr_partial", {size, offset}, Half::both);
  if (can_update) store("st_tnsr_partial_rmw", {rmw, size, offset}, Half::both);

  const Operand value{"value", scalar(t)};
  table.add_gaudi2(
      {name(Kind::scalar, t, "st_tnsr_s"), Family::st_tnsr, t, nothing, {coordinates, tensor, value}});
  if (can_update)
    table.add_gaudi2({name(Kind::scalar, t, "st_tnsr_s_rmw"),
                      Family::st_tnsr,
                      t,
                      nothing,
                      {coordinates, tensor, value, rmw}});
  for (const char* op : {"st_tnsr_sqz", "st_tnsr_sqz_rmw"}) {
    if (size_of(t) == 4) table.refuse(vector_name(t, op), not_implemented);
  }
  for (const char* op :
       {"ld_tnsr_cnvrt", "ld_tnsr_cnvrt_direct", "ld_tnsr_cnvrt_partial", "ld_tnsr_cnvrt_partial_direct"}) {
    if (t == bf16 || t == f16) table.refuse(name(Kind::vector, t, op), not_implemented, Arch::gaudi3);
  }
}

void add_predicate_access(Table& table) {
  table.add({"v_i1_ld_tnsr_*", Family::ld_tnsr, boolean, vector(boolean), {coordinates, tensor}});
  table.add(
      {"v_i1_st_tnsr", Family::st_tnsr, boolean, nothing, {coordinates, tensor, {"value", vector(boolean)}}});
  for (const char* name : {"s_i1_ld_g", "s_i1_st_g", "s_i1_ld_l", "s_i1_st_l", "v_i1_ld_g_?", "v_i1_ld_l_v_*",
                           "v_i1_st_l_v_?"}) {
    table.refuse(name, not_implemented, Arch::gaudi);
  }
}

void add_pointer_access(Table& table, DType t) {
  const Operand pointer{"addr", {Kind::address}};
  table.add({name(Kind::scalar, t, "ld_g"), Family::ld_g, t, scalar(t), {pointer}});
  table.add({name(Kind::scalar, t, "st_g"), Family::st_g, t, nothing, {pointer, {"value", scalar(t)}}});
  table.add({vector_name(t, "ld_g_?"), Family::ld_g, t, vector(t), {pointer}});
  table.add_gaudi2(
      {name(Kind::vector, t, "ld_g_partial"), Family::ld_g, t, vector(t), {pointer, size, offset}});
  for (const char* op : {"ld_g_inc", "st_g_inc"}) table.refuse(name(Kind::scalar, t, op), not_implemented);
  table.refuse(name(Kind::vector, t, "ld_g_inc_partial"), not_implemented);
}

void add_local_access(Table& table, DType t) {
  const Operand place{"addr", unsigned_word};
  table.add({name(Kind::scalar, t, "ld_l"), Family::ld_l, t, scalar(t), {place}});
  table.add({name(Kind::scalar, t, "st_l"), Family::st_l, t, nothing, {place, {"value", scalar(t)}}});
  for (const auto& [suffix, half] : halves) {
    table.add({vector_name(t, std::format("ld_l_v{}_*", suffix)), Family::ld_l, t, vector(t), {place}}, half);
    const char ending = t == f8 || t == h8 ? '*' : '?';
    table.add({vector_name(t, std::format("st_l_v{}_{}", suffix, ending)),
               Family::st_l,
               t,
               nothing,
               {place, {"value", vector(t)}}},
              half);
  }
}

void add_descriptors(Table& table) {
  const Operand dimension{"dim", unsigned_word};
  table.add({"get_index_space_offset", Family::index_space_offset, i32, int5, {}, Tail::none});
  table.add({"get_index_space_size", Family::index_space_size, i32, int5, {}, Tail::none});
  table.add({"get_dim_size", Family::get_dim_size, u32, unsigned_word, {tensor, dimension}, Tail::none});
  table.add({"get_dim_stride", Family::get_dim_stride, u32, unsigned_word, {tensor, dimension}, Tail::none});
  for (const char* setter : {"set_dim_size", "set_dim_stride"})
    table.refuse(setter, not_implemented, Arch::gaudi);
  for (const auto& [suffix, t] : {std::pair{"uint", u32},
                                  {"int", i32},
                                  {"float", f32},
                                  {"ushort", u16},
                                  {"short", i16},
                                  {"uchar", u8},
                                  {"char", i8},
                                  {"bf16", bf16}}) {
    table.add({std::format("get_pad_value_{}", suffix), Family::get_pad, t, scalar(t), {tensor}, Tail::none});
    table.add({std::format("set_pad_value_{}", suffix),
               Family::set_pad,
               t,
               nothing,
               {tensor, {"value", scalar(t)}},
               Tail::none});
  }
}

}  // namespace

void add_memory(Table& table) {
  table.add({"gen_addr", Family::gen_addr, i32, {Kind::address}, {coordinates, tensor}});
  for (const DType t : numbers) {
    add_vector_access(table, t);
    add_pointer_access(table, t);
    add_local_access(table, t);
  }
  add_predicate_access(table);
  add_descriptors(table);
  for (const char* function : {"get_addr", "update_addr"}) table.refuse(function, no_addresses);
  for (const char* function :
       {"i_i32_ld_g", "i_i32_ld_g_inc", "reset_sqz_cntr", "st_tnsr_s_hwr", "st_tnsr_s_hwr_rmw"})
    table.refuse(function, not_implemented);
}

}  // namespace trencadis::language::table
