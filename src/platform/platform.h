#pragma once

// The devices of this process. The environment is read here and nowhere else, once, on first use.

#include <string>
#include <vector>

#include "runtime/device.h"

namespace trencadis::platform {

std::vector<runtime::Device*> devices();

/// Throws InputError, with the names that there are, for any other.
runtime::Device& device_named(const std::string& name);

runtime::Device& default_device();

}  // namespace trencadis::platform
