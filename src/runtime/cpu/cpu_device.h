#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codegen/code_cache.h"
#include "codegen/cpu/target.h"
#include "runtime/device.h"

namespace trencadis::runtime::cpu {

struct DeviceSettings {
  std::string name;
  std::vector<int> cores;
  codegen::cpu::Target target;
  codegen::CodeCache cache;
};

std::unique_ptr<Device> make_device(DeviceSettings settings);

}  // namespace trencadis::runtime::cpu
