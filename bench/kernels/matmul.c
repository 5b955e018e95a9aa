#define ROWS 6

// c = a @ b. A member is 64 columns of 6 rows of c.
void main(tensor a, tensor b, tensor c) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  const int depth = get_dim_size(a, 0);

  for (int row = start[1] * ROWS; row < end[1] * ROWS; row += ROWS) {
    for (int column = start[0] * 64; column < end[0] * 64; column += 64) {
      float64 sums[ROWS] = {0};
      for (int k = 0; k < depth; k++) {
        const float64 from_b = v_f32_ld_tnsr_b((int5){column, k}, b);
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
          sums[i] = v_f32_mac_b(v_f32_ld_g(gen_addr((int5){k, row + i}, a)), from_b, sums[i]);
        }
      }
#pragma unroll
      for (int i = 0; i < ROWS; i++) v_f32_st_tnsr((int5){column, row + i}, c, sums[i]);
    }
  }
}
