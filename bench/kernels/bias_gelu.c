// y = GELU(x + bias), in its tanh form. A member is 64 columns of 4 rows.
void main(tensor x, tensor bias, tensor y) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  int5 at = {0};

  for (int column = start[0] * 64; column < end[0] * 64; column += 64) {
    at[0] = column;
    const float64 shift = v_f32_ld_tnsr_b((int5){column}, bias);
#pragma loop_unroll(4)
    for (int row = start[1] * 4; row < end[1] * 4; row++) {
      at[1] = row;
      const float64 v = v_f32_ld_tnsr_b(at, x) + shift;
      const float64 inner = v * v_f32_mac_b(v * v, 0.0356774081f, 0.7978845608f);
      const float64 half_v = v * 0.5f;
      v_f32_st_tnsr(at, y, v_f32_mac_b(half_v, v_tanh_f32(inner), half_v));
    }
  }
}
