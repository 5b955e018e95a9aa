// SwiGLU on bf16, computed in f32. A member is 128 columns of 4 rows.
void main(tensor gate, tensor up, tensor y) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  int5 at = {0};

  for (int column = start[0] * 128; column < end[0] * 128; column += 128) {
    at[0] = column;
#pragma loop_unroll(4)
    for (int row = start[1] * 4; row < end[1] * 4; row++) {
      at[1] = row;
      const float128 g = v_convert_bf16_to_f32_all_b(v_bf16_ld_tnsr_b(at, gate));
      const float128 u = v_convert_bf16_to_f32_all_b(v_bf16_ld_tnsr_b(at, up));
      const float128 result = {g.v1 * v_sigmoid_f32(g.v1) * u.v1, g.v2 * v_sigmoid_f32(g.v2) * u.v2};
      v_bf16_st_tnsr(at, y, v_convert_f32_to_bf16_all_b(result));
    }
  }
}
