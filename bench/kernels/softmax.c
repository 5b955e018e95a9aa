// Softmax of each row, in three passes. A member is a row.
void main(tensor x, tensor y) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  const int columns = get_dim_size(x, 0);
  int5 at = {0};

  for (int row = start[0]; row < end[0]; row++) {
    at[1] = row;
    float64 largest = -3.4e38f;
    for (at[0] = 0; at[0] < columns; at[0] += 64) {
      const bool64 is_inside = v_u32_cmp_less_b(V_LANE_ID_32 + at[0], columns);
      largest = v_f32_max_vb(largest, v_f32_ld_tnsr_b(at, x), 0, largest, is_inside);
    }
    largest = v_f32_reduce_max(largest);

    float64 sum = 0;
    for (at[0] = 0; at[0] < columns; at[0] += 64) {
      const bool64 is_inside = v_u32_cmp_less_b(V_LANE_ID_32 + at[0], columns);
      sum = v_f32_add_vb(sum, v_exp_f32(v_f32_ld_tnsr_b(at, x) - largest), 0, sum, is_inside);
    }
    const float64 factor = v_reciprocal_f32(v_f32_reduce_add(sum));

    for (at[0] = 0; at[0] < columns; at[0] += 64) {
      v_f32_st_tnsr(at, y, v_exp_f32(v_f32_ld_tnsr_b(at, x) - largest) * factor);
    }
  }
}
