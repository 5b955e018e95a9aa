#ifndef GRAPH_COMPILER_INTERFACE_H
#define GRAPH_COMPILER_INTERFACE_H

// The first glue ABI, whose arrays lie inside its structs. The names, numbers and layouts are the Gaudi
// software's. Fields mean what their namesakes in tpc_kernel_lib_interface.h do.

#include <stdint.h>

#define _IN_
#define _INOUT_
#define _OUT_

#define KERNEL_NAMES_ENTRY_POINT_NAME "GetKernelNames"
#define KERNEL_QUERY_ENTRY_POINT_NAME "HabanaKernel"
#define GET_SUPPORTED_LAYOUTS_ENTRY_POINT_NAME "GetSupportedLayouts"

namespace gcapi {

static const unsigned MAX_TENSOR_DIM = 5;
static const unsigned MAX_HABANA_DIM = 25;
static const unsigned MAX_TENSORS_GOYA = 8;
static const unsigned MAX_TENSORS_GAUDI = 16;
static const unsigned MAX_TENSOR_NR = 16;
static const unsigned MAX_TENSORS_PARAMS_NR = 32;
static const unsigned MAX_NODE_NAME = 64;
static const unsigned MAX_USER_PARAMS_SIZE = 128;

enum DeviceId_t {
  DEVICE_ID_GOYA,
  DEVICE_ID_GAUDI,
  DEVICE_ID_GRECO,
  DEVICE_ID_GAUDI2,
  DEVICE_ID_GAUDI_B,
  DEVICE_ID_GAUDI3,
  DEVICE_ID_MAX,
  DEVICE_ID_DALI = DEVICE_ID_GOYA,
  DEVICE_ID_GOYA2 = DEVICE_ID_GRECO
};

/// "INSUFICIENT" is how this ABI spells it.
enum GlueCodeReturn_t {
  GLUE_SUCCESS,
  GLUE_NODE_NOT_FOUND,
  GLUE_INSUFICIENT_ISA_BUFFER,
  GLUE_INCOMPATIBLE_INPUT_COUNT,
  GLUE_INCOMPATIBLE_INPUT_SIZE,
  GLUE_INCOMPATIBLE_OUTPUT_COUNT,
  GLUE_INCOMPATIBLE_OUTPUT_SIZE,
  GLUE_INCOMPATIBLE_DATA_TYPE,
  GLUE_UNSUPPORTED_LAYER_CONFIGURATION,
  GLUE_INSUFICIENT_AUX_BUFFER_SIZE,
  GLUE_UNSUPPORTED_QUANT_PARAMS,
  GLUE_UNSUPPORTED_BROADCAST_MODE,
  GLUE_UNSUPPORTED_API_VERSION,
  GLUE_NON_STATIC_INPUT_TENSOR,
  GLUE_KERNEL_REQUIRE_REDUCIBLE_TENSOR,
  GLUE_KERNEL_REQUIRE_CONTIGUOUS_TENSOR,
  GLUE_KERNEL_INVALID_SCALAR_ARGUMENT,
  GLUE_UNSUPPORTED_LOW_FCD_INPUT,
  GLUE_INSUFICIENT_ELF_BUFFER,
  GLUE_MISSING_PRIVATE_STRUCTURE,
  GLUE_UNSUPPORTED_5D_TENSORS,
  GLUE_CGUID_GRAPH_UNCHANGED,
  GLUE_FAILED = 400
};

enum TensorDataType_t {
  DATA_F32,
  DATA_F16,
  DATA_I32,
  DATA_I16,
  DATA_I8,
  DATA_U8,
  DATA_BF16,
  DATA_U16,
  DATA_U32,
  DATA_I4,
  DATA_U4,
  DATA_F8_152,
  DATA_F8_143,
  DATA_I64,
  DATA_U64,
  NUM_DATATYPES
};

enum KernelType_t { KERNEL_TYPE_INFERENCE, KERNEL_TYPE_TRAINING_FWD, KERNEL_TYPE_TRAINING_BWD };

using UserParams_t = void*;

union PadValue {
  float fValue;
  unsigned u32Value;
  int i32Value;
  unsigned short u16Value;
  short i16Value;
  unsigned char u8Value;
  char i8Value;
};

// What the glue is told about a node.

struct TensorGeometry_t {
  unsigned dims, sizes[MAX_TENSOR_DIM], permutation[MAX_TENSOR_DIM];
};

struct TensorQuantizationParam {
  double scale;
  union {
    int8_t zeroPoint, fp8bias;
    uint8_t zeroPointU8;
  };
};

struct Tensor_t {
  TensorGeometry_t geometry;
  TensorDataType_t dataType;
  TensorQuantizationParam quantizationParam;
  union {
    struct {
      unsigned Contiguous : 1, Reducible : 1, Sram : 1;
    };
    unsigned Value;
  };
  unsigned reserved_1;
  const void* pData;
  unsigned reserved[6];
};

struct HabanaKernelParams_t {
  int apiVersion;
  union {
    char nodeName[MAX_NODE_NAME], guidName[MAX_NODE_NAME];
  };
  UserParams_t NodeParams;
  DeviceId_t deviceId;
  KernelType_t kernelType;
  Tensor_t inputTensors[MAX_TENSOR_NR];
  unsigned inputTensorNr;
  Tensor_t outputTensors[MAX_TENSOR_NR];
  unsigned outputTensorNr, debugFlags, NodeParamsSize, maxAvailableTpc, useDeterministic;
  uint64_t uniqueNodeId;
  unsigned reserved[25];
};

// What the glue answers.

/// Member i of dimension `dim` touches the elements from start_a * i + start_b to end_a * i + end_b.
struct DimTransform_t {
  union {
    unsigned dim, indexSpaceDim;
  };
  float start_a, start_b, end_a, end_b;
};

struct TensorAccessPattern_t {
  union {
    struct {
      unsigned allRequired : 1, inputReusabilityBinding : 1, dropTensor : 1, memsetBeforeExecution : 1,
          inputsReusability : 16, sparseAccess : 1, noRmwAccess : 1, fullyAccessed : 1;
    };
    unsigned Value;
  };
  union {
    DimTransform_t dim[MAX_TENSOR_DIM], tensorDim[MAX_TENSOR_DIM];
  };
};

struct AuxTensor_t {
  TensorGeometry_t geometry;
  TensorDataType_t dataType;
  void* pData;
  unsigned bufferSize;
};

struct DeviceKernel_t {
  void* kernelBinary;
  unsigned binarySize;
  uint32_t scalarParams[MAX_TENSORS_PARAMS_NR];
  unsigned paramsNr;
};

struct ProgramFlags {
  union {
    struct {
      unsigned printfUsed : 1, specialFunctionsUsed : 1;
    };
    unsigned Value;
  };
};

struct HabanaKernelInstantiation_t {
  TensorGeometry_t indexSpaceGeometry;
  TensorAccessPattern_t inputTensorAccessPattern[MAX_TENSOR_NR];
  PadValue inputPadValues[MAX_TENSOR_NR];
  TensorAccessPattern_t outputTensorAccessPattern[MAX_TENSOR_NR];
  AuxTensor_t auxiliaryTensors[MAX_TENSOR_NR];
  unsigned auxiliaryTensorCount;
  DeviceKernel_t kernel;
  ProgramFlags flags;
  void* kernelElf;
  unsigned elfSize;
  PadValue outputMemsetValues[MAX_TENSOR_NR];
  unsigned auxNotRequiringInit;
  unsigned reserved[16];
};

// Layouts, which a library may leave out.

struct TensorDataLayout {
  char layout[MAX_TENSOR_DIM];
};

struct NodeDataLayouts {
  TensorDataLayout inputs[MAX_TENSOR_NR], outputs[MAX_TENSOR_NR];
};

struct NodeName {
  char name[MAX_NODE_NAME];
};

// The entry points, which have C linkage. `names` is null when only the count is wanted, and otherwise
// points to that many buffers of MAX_NODE_NAME bytes.

using pfnGetKernelNames = GlueCodeReturn_t (*)(char** names, unsigned* count, DeviceId_t);
using pfnHabanaKernel = GlueCodeReturn_t (*)(HabanaKernelParams_t*, HabanaKernelInstantiation_t*);
using pfnGetSupportedDataLayout = GlueCodeReturn_t (*)(DeviceId_t, NodeName*, NodeDataLayouts*,
                                                       unsigned* count);

}  // namespace gcapi

#endif
