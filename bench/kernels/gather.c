// y[row] = table[indices[row]]. A member is 64 columns of 4 rows.
void main(tensor table, tensor indices, tensor y) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  int5 at = {0};

  for (int column = start[0] * 64; column < end[0] * 64; column += 64) {
    at[0] = column;
#pragma loop_unroll(4)
    for (int row = start[1] * 4; row < end[1] * 4; row++) {
      at[1] = row;
      __global__ int* index = gen_addr((int5){row}, indices);
      v_f32_st_tnsr(at, y, v_f32_ld_tnsr_b((int5){column, s_i32_ld_g(index)}, table));
    }
  }
}
