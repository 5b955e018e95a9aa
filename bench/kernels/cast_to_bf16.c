// f32 to bf16. A member is 128 columns of 4 rows.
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
      const float128 wide = {v_f32_ld_tnsr_b(at, x), v_f32_ld_tnsr_b(second, x)};
      v_bf16_st_tnsr(at, y, v_convert_f32_to_bf16_all_b(wide), SW_PACK);
    }
  }
}
