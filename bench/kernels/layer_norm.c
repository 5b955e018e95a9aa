// Layer norm, with the variance taken about the mean. A member is a row.
void main(tensor x, tensor weight, tensor bias, tensor y) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  const int columns = get_dim_size(x, 0);
  int5 at = {0};

  for (int row = start[0]; row < end[0]; row++) {
    at[1] = row;
    float64 sum = 0;
    for (at[0] = 0; at[0] < columns; at[0] += 64) {
      sum += v_f32_ld_tnsr_b(at, x);
    }
    const float64 mean = v_f32_reduce_add(sum) * (1.0f / columns);

    float64 squares = 0;
    for (at[0] = 0; at[0] < columns; at[0] += 64) {
      const float64 centred = v_f32_ld_tnsr_b(at, x) - mean;
      squares = v_f32_mac_vb(centred, centred, squares, 0, v_u32_cmp_less_b(V_LANE_ID_32 + at[0], columns));
    }
    const float64 factor = v_rsqrt_f32(v_f32_reduce_add(squares) * (1.0f / columns) + 1e-5f);

    for (at[0] = 0; at[0] < columns; at[0] += 64) {
      const int5 column = {at[0]};
      const float64 normal = (v_f32_ld_tnsr_b(at, x) - mean) * factor;
      v_f32_st_tnsr(at, y,
                    v_f32_mac_b(normal, v_f32_ld_tnsr_b(column, weight), v_f32_ld_tnsr_b(column, bias)));
    }
  }
}
