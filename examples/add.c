// sum = a + b. Each member of the index space is one vector of 64 floats.
void main(tensor a, tensor b, tensor sum) {
  // The runtime calls main with boxes of the index space, in any order and on any core.
  const int5 start = get_index_space_offset();
  const int5 end = start + get_index_space_size();

  for (int member = start[0]; member < end[0]; member++) {
    // Lanes past the end of a tensor read as zero and are not written, so any length works.
    const int5 at = {member * 64};
    v_f32_st_tnsr(at, sum, v_f32_ld_tnsr_b(at, a) + v_f32_ld_tnsr_b(at, b));
  }
}
