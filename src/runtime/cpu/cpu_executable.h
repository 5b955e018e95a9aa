#pragma once

#include <memory>
#include <vector>

#include "codegen/cpu/compile.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/device.h"
#include "runtime/per_process.h"

namespace trencadis::runtime::cpu {

/// A device's cores, whose threads start with the first launch that is worth sharing.
struct Team {
  std::vector<int> cores;
  PerProcess<ThreadPool> pool;
};

/// A kernel that prints runs on one thread, so that its output has one order.
std::unique_ptr<Executable> make_executable(codegen::cpu::LoadedCode code, Team& team, bool prints);

}  // namespace trencadis::runtime::cpu
