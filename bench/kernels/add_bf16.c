// y = a + b, in bf16. A member is 128 columns of 4 rows.
void main(tensor a, tensor b, tensor y) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  int5 at = {0};

  for (int column = start[0] * 128; column < end[0] * 128; column += 128) {
    at[0] = column;
#pragma loop_unroll(4)
    for (int row = start[1] * 4; row < end[1] * 4; row++) {
      at[1] = row;
      v_bf16_st_tnsr(at, y, v_bf16_add_b(v_bf16_ld_tnsr_b(at, a), v_bf16_ld_tnsr_b(at, b)));
    }
  }
}
