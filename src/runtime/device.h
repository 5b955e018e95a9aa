#pragma once

#include <memory>
#include <string>

#include "codegen/specialization.h"
#include "trencadis/kernel.hpp"

namespace trencadis::runtime {

/// One version of a kernel, ready to run on one device.
class Executable {
 public:
  virtual ~Executable() = default;
  /// Returns when the launch is complete. Throws Error or Cancelled. Callable from several threads at once.
  virtual void run(const codegen::Launch& launch, const StopCheck& should_stop) = 0;
};

/// All that a back end provides. Arguments have been checked by the time they get here.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string description() const = 0;

  /// Zeroed memory. Throws Error if there is not enough.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  /// Either side may be the host's or this device's.
  virtual void copy(void* destination, const void* source, std::size_t bytes) = 0;

  [[nodiscard]] virtual codegen::Residence residence_of(std::size_t bytes) const = 0;
  virtual std::unique_ptr<Executable> load(const codegen::Program& program,
                                           const codegen::Specialization& facts) = 0;

  /// Called by a thread that will do nothing but launch work here.
  virtual void adopt_thread() = 0;
};

}  // namespace trencadis::runtime
