#pragma once

// The subcommands of `trencadis`. Each returns its exit status, or throws.

#include <cstdint>
#include <string>
#include <vector>

#include "trencadis/kernel.hpp"

namespace trencadis::tools {

struct KernelRequest {
  std::string path;
  std::string arch = "gaudi2";
  std::string entry = "main";
  std::vector<std::string> include_folders;
  std::vector<std::string> macros;

  /// Prints the compiler's warnings.
  [[nodiscard]] Kernel load() const;
};

struct RunRequest {
  KernelRequest kernel;
  std::string index_space;
  std::string device;
  /// Each is NAME=VALUE.
  std::vector<std::string> inputs, outputs, scalars, pads, expectations;
  std::uint64_t ulps = 4;
};

struct CompileRequest {
  KernelRequest kernel;
  std::string target;
  std::string output;
};

int run_kernel(const RunRequest& request);
int compile_kernel(const CompileRequest& request);
int list_devices();

}  // namespace trencadis::tools
