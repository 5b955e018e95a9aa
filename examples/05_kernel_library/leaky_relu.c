// y = x where that is positive, and slope * x elsewhere. A member is 64 columns of one row.
void main(tensor x, tensor y, float slope) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();

  for (int column = start[0] * 64; column < end[0] * 64; column += 64) {
    for (int row = start[1]; row < end[1]; row++) {
      const int5 at = {column, row};
      const float64 value = v_f32_ld_tnsr_b(at, x);
      v_f32_st_tnsr(at, y, v_f32_sel_grt_f32_b(value, 0.0f, value, value * slope));
    }
  }
}
