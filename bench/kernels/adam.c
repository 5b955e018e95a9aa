// One Adam step, in place. A member is 64 columns of 4 rows.
void main(tensor gradient, tensor weight, tensor mean, tensor variance, float rate) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  int5 at = {0};

  for (int column = start[0] * 64; column < end[0] * 64; column += 64) {
    at[0] = column;
#pragma loop_unroll(4)
    for (int row = start[1] * 4; row < end[1] * 4; row++) {
      at[1] = row;
      const float64 g = v_f32_ld_tnsr_b(at, gradient);
      const float64 m = v_f32_mac_b(g, 0.1f, v_f32_ld_tnsr_b(at, mean) * 0.9f);
      const float64 v = v_f32_mac_b(g * g, 0.001f, v_f32_ld_tnsr_b(at, variance) * 0.999f);
      const float64 step = v_div_f32(m, v_sqrt_f32(v) + 1e-8f);
      v_f32_st_tnsr(at, weight, v_f32_mac_b(step, rate, v_f32_ld_tnsr_b(at, weight), SW_NEG));
      v_f32_st_tnsr(at, mean, m);
      v_f32_st_tnsr(at, variance, v);
    }
  }
}
