// The sum of each row. A member is a row.
void main(tensor x, tensor y) {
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
    v_f32_st_tnsr_partial((int5){row}, y, v_f32_reduce_add(sum), 0, 0);
  }
}
