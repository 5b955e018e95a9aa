// c = a @ b. A member is 64 columns of one row of c.
// Coordinates go from the fastest axis to the slowest: {column, row}, the reverse of NumPy's order.
void main(tensor a, tensor b, tensor c) {
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();
  const int depth = get_dim_size(a, 0);

  for (int row = start[1]; row < end[1]; row++) {
    for (int column = start[0] * 64; column < end[0] * 64; column += 64) {
      float64 sum = 0;
      for (int k = 0; k < depth; k++) {
        const float64 from_a = v_f32_ld_g(gen_addr((int5){k, row}, a));  // One element, in every lane.
        sum = v_f32_mac_b(from_a, v_f32_ld_tnsr_b((int5){column, k}, b), sum);
      }
      v_f32_st_tnsr((int5){column, row}, c, sum);
    }
  }
}
