#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdio>
#include <format>
#include <limits>

#include "compat/tpc_test_core_api.h"
#include "glue/instance.h"

namespace tpc_tests {
namespace {

using trencadis::DType;

trencadis::Tensor to_tensor(const TensorDesc2& descriptor) {
  const unsigned element_shift = descriptor.configuration & 3;
  const int rank = std::max(1, static_cast<int>(std::bit_width(descriptor.configuration >> 8 & 0x1f)));
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  for (int dimension = rank - 1; dimension >= 0; --dimension) {
    shape.push_back(descriptor.dimDescriptors[dimension].size);
    strides.push_back(std::int64_t{descriptor.dimDescriptors[dimension].stride} << element_shift);
  }
  const DType type = std::array{DType::u8, DType::u16, DType::u32, DType::u64}.at(element_shift);
  void* data =
      reinterpret_cast<void*>(descriptor.baseAddrUnion.baseAddr);  // NOLINT(performance-no-int-to-ptr)
  return trencadis::Tensor(data, type, shape, strides).with_pad_bits(descriptor.paddingValue);
}

template <class Params, class Answer>
unsigned run(const Params& params, const Answer& answer, const std::vector<TensorDesc2>& descriptors,
             VPEStats& stats) {
  stats = {};
  try {
    std::vector<trencadis::Tensor> tensors(descriptors.size());
    std::ranges::transform(descriptors, tensors.begin(), to_tensor);
    const trencadis::Node node =
        trencadis::glue::make_node(trencadis::glue::describe(params, answer), std::move(tensors));

    const auto start = std::chrono::steady_clock::now();
    node.run();
    const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
    stats.instructionsExecuted = 1;
    for (const std::int64_t extent : node.index_space)
      stats.instructionsExecuted *= static_cast<std::uint64_t>(extent);
    return static_cast<unsigned>(
        std::clamp<std::int64_t>(elapsed.count(), 1, std::numeric_limits<unsigned>::max()));
  } catch (const std::exception& error) {
    std::fputs(std::format("RunSimulation: {}\n", error.what()).c_str(), stderr);
    return 0;
  }
}

}  // namespace

unsigned RunSimulation(const tpc_lib_api::HabanaKernelParams& params,
                       const tpc_lib_api::HabanaKernelInstantiation& instance,
                       std::vector<TensorDesc2>& descriptors, VPEStats& stats,
                       IndexSpaceMappingTest_t /*mode*/,
                       const std::vector<IndexSpaceMappingTest_t>& /*input_modes*/,
                       const std::vector<IndexSpaceMappingTest_t>& /*output_modes*/,
                       const TestConfigurations& /*configuration*/) {
  return run(params, instance, descriptors, stats);
}

unsigned RunSimulation(const gcapi::HabanaKernelParams_t& params,
                       const gcapi::HabanaKernelInstantiation_t& instance,
                       std::vector<TensorDesc2>& descriptors, IndexSpaceMappingTest_t /*mode*/,
                       const std::vector<IndexSpaceMappingTest_t>& /*input_modes*/,
                       const std::vector<IndexSpaceMappingTest_t>& /*output_modes*/) {
  VPEStats unused;
  return run(params, instance, descriptors, unused);
}

}  // namespace tpc_tests
