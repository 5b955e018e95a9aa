// bf16 to f32. A member is 128 columns of 4 rows.
void main(tensor x, tensor y) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  int5 at = {0};

  for (int column = start[0] * 128; column < end[0] * 128; column += 128) {
    at[0] = column;
#pragma loop_unroll(4)
    for (int row = start[1] * 4; row < end[1] * 4; row++) {
      at[1] = row;
      int5 second = at;
      second[0] += 64;
      const float128 wide = convert_bfloat128_to_float128(v_bf16_ld_tnsr_b(at, x), SW_LINEAR);
      v_f32_st_tnsr(at, y, wide.v1);
      v_f32_st_tnsr(second, y, wide.v2);
    }
  }
}
