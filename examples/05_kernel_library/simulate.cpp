// Tests the kernel as one does with the vendor's tools: call the glue, then RunSimulation.

#include <tpc_test_core_api.h>

#include <iostream>

namespace api = tpc_lib_api;

extern "C" api::GlueCodeReturn InstantiateTpcKernel(const api::HabanaKernelParams*,
                                                    api::HabanaKernelInstantiation*);

int main() {
  std::vector<float> x = {-4, -2, 0, 2, 4, 6};
  std::vector<float> y(x.size());
  float slope = 0.25F;

  api::Tensor tensor = {};
  tensor.geometry = {2, {3, 2}, {3, 2}, api::DATA_F32};
  api::HabanaKernelParams node = {};
  node.nodeParams = {&slope, sizeof slope};
  node.inputTensors = node.outputTensors = &tensor;
  node.inputTensorNr = node.outputTensorNr = 1;

  std::vector<char> object(1 << 20);
  api::TensorAccessPattern input_pattern = {};
  api::TensorAccessPattern output_pattern = {};
  api::HabanaKernelInstantiation answer = {};
  answer.inputTensorAccessPattern = &input_pattern;
  answer.outputTensorAccessPattern = &output_pattern;
  answer.kernel.kernelElf = object.data();
  answer.kernel.elfSize = static_cast<uint32_t>(object.size());
  if (InstantiateTpcKernel(&node, &answer) != api::GLUE_SUCCESS) return 1;

  const uint32_t floats_in_two_dimensions = 2 | 0x3 << 8 | 1 << 16;
  std::vector<tpc_tests::TensorDesc2> descriptors;
  for (const float* data : {x.data(), y.data()}) {
    descriptors.push_back(
        {{reinterpret_cast<uint64_t>(data)}, 0, floats_in_two_dimensions, {{3, 1}, {2, 3}}});
  }
  VPEStats stats;
  if (tpc_tests::RunSimulation(node, answer, descriptors, stats) == 0) return 1;

  for (const float value : y) std::cout << value << ' ';
  std::cout << '\n';
  return y == std::vector<float>{-1, -0.5, 0, 2, 4, 6} ? 0 : 1;
}
