// Device memory and a stream, from C++.
//   g++ add.cpp -ltrencadis -o add && ./add ../add.c

#include <iostream>
#include <numeric>
#include <trencadis/trencadis.hpp>

int main(int count, char** words) try {
  const trencadis::Kernel add = trencadis::Kernel::from_file(count > 1 ? words[1] : "../add.c");

  const int length = 1000;
  const std::size_t bytes = length * sizeof(float);
  std::vector<float> values(length);
  std::iota(values.begin(), values.end(), 0.0F);

  const trencadis::Buffer in(bytes);
  const trencadis::Buffer out(bytes);
  const trencadis::Tensor x(in, trencadis::DType::f32, {length});
  const trencadis::Tensor sum(out, trencadis::DType::f32, {length});

  trencadis::Stream stream;
  stream.write(in, values.data(), bytes);
  stream.launch(add, {x, x, sum}, {(length + 63) / 64});
  stream.read(out, values.data(), bytes);
  stream.synchronize();

  for (int i = 0; i < length; ++i) {
    if (values[i] != static_cast<float>(2 * i)) throw trencadis::Error("the sum is wrong");
  }
  std::cout << "999 + 999 = " << values.back() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
