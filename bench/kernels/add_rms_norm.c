// RMS norm of x + residual. A member is a row.
void main(tensor x, tensor residual, tensor weight, tensor y) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  const int columns = get_dim_size(x, 0);
  int5 at = {0};

  for (int row = start[0]; row < end[0]; row++) {
    at[1] = row;
    float64 squares = 0;
    for (at[0] = 0; at[0] < columns; at[0] += 64) {
      const float64 value = v_f32_ld_tnsr_b(at, x) + v_f32_ld_tnsr_b(at, residual);
      squares = v_f32_mac_b(value, value, squares);
    }
    const float64 factor = v_rsqrt_f32(v_f32_reduce_add(squares) * (1.0f / columns) + 1e-5f);

    for (at[0] = 0; at[0] < columns; at[0] += 64) {
      const float64 value = v_f32_ld_tnsr_b(at, x) + v_f32_ld_tnsr_b(at, residual);
      v_f32_st_tnsr(at, y, value * factor * v_f32_ld_tnsr_b((int5){at[0]}, weight));
    }
  }
}
