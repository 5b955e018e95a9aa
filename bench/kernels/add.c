// y = a + b. A member is 64 columns of 4 rows.
void main(tensor a, tensor b, tensor y) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  int5 at = {0};

  for (int column = start[0] * 64; column < end[0] * 64; column += 64) {
    at[0] = column;
#pragma loop_unroll(4)
    for (int row = start[1] * 4; row < end[1] * 4; row++) {
      at[1] = row;
      v_f32_st_tnsr(at, y, v_f32_add_b(v_f32_ld_tnsr_b(at, a), v_f32_ld_tnsr_b(at, b)));
    }
  }
}
