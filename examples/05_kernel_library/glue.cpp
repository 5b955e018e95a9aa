// The host's side of the kernel: it names it, checks a node's tensors, and says how to split the work.

#include <tpc_kernel_lib_interface.h>

#include <cstring>

// The kernel object, which the build wraps as raw bytes.
extern const char object_start[] asm("_binary_leaky_relu_o_start");
extern const char object_end[] asm("_binary_leaky_relu_o_end");

namespace api = tpc_lib_api;

extern "C" api::GlueCodeReturn GetKernelGuids(api::DeviceId device, uint32_t* count, api::GuidInfo* guids) {
  *count = device == api::DEVICE_ID_GAUDI2 ? 1 : 0;
  if (guids != nullptr && *count == 1) std::strncpy(guids[0].name, "leaky_relu_f32", api::MAX_NODE_NAME);
  return api::GLUE_SUCCESS;
}

extern "C" api::GlueCodeReturn InstantiateTpcKernel(const api::HabanaKernelParams* node,
                                                    api::HabanaKernelInstantiation* answer) {
  if (node->inputTensorNr != 1) return api::GLUE_INCOMPATIBLE_INPUT_COUNT;
  if (node->outputTensorNr != 1) return api::GLUE_INCOMPATIBLE_OUTPUT_COUNT;
  const api::TensorGeometry& x = node->inputTensors[0].geometry;
  const api::TensorGeometry& y = node->outputTensors[0].geometry;
  if (x.dataType != api::DATA_F32 || y.dataType != api::DATA_F32) return api::GLUE_INCOMPATIBLE_DATA_TYPE;
  if (x.dims != 2) return api::GLUE_INCOMPATIBLE_INPUT_SIZE;
  if (y.dims != 2 || y.maxSizes[0] != x.maxSizes[0] || y.maxSizes[1] != x.maxSizes[1])
    return api::GLUE_INCOMPATIBLE_OUTPUT_SIZE;
  if (node->nodeParams.nodeParamsSize != sizeof(float)) return api::GLUE_UNSUPPORTED_LAYER_CONFIGURATION;

  answer->indexSpaceRank = 2;
  answer->indexSpaceGeometry[0] = (x.maxSizes[0] + 63) / 64;
  answer->indexSpaceGeometry[1] = x.maxSizes[1];
  api::TensorAccessPattern& pattern = answer->inputTensorAccessPattern[0];
  pattern.mapping[0] = {0, 64, 0, 63, false};  // Member i touches columns 64 i to 64 i + 63,
  pattern.mapping[1] = {1, 1, 0, 0, false};    // and member j touches row j.
  answer->outputTensorAccessPattern[0] = pattern;

  answer->kernel.paramsNr = 1;
  std::memcpy(answer->kernel.scalarParams, node->nodeParams.nodeParams, sizeof(float));

  const uint32_t room = answer->kernel.elfSize;
  answer->kernel.elfSize = static_cast<uint32_t>(object_end - object_start);
  if (room < answer->kernel.elfSize) return api::GLUE_INSUFFICIENT_ELF_BUFFER;
  std::memcpy(answer->kernel.kernelElf, object_start, answer->kernel.elfSize);
  return api::GLUE_SUCCESS;
}
