#ifndef TPC_TEST_CORE_TYPES_H
#define TPC_TEST_CORE_TYPES_H

#include <stdint.h>

#define DEF_NUM_DIMS_IN_IRF 5

namespace tpc_tests {

/// In elements.
struct DimDescriptor {
  uint32_t size, stride;
};

/// A tensor in host memory.
struct TensorDesc2 {
  union {
    uint64_t baseAddr;
  } baseAddrUnion;
  /// What reads outside the tensor give, repeated to fill the word.
  uint32_t paddingValue;
  /// Bits 0-1: log2 of the element size. Bits 8-12: the dimensions in use. Bits 16-18: the last of them.
  uint32_t configuration;
  DimDescriptor dimDescriptors[DEF_NUM_DIMS_IN_IRF];
};

}  // namespace tpc_tests

#endif
