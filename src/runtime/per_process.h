#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "runtime/process.h"

namespace trencadis::runtime {

/// An object that has threads or locks, made on first use in each process. A child of `fork` abandons its
/// parent's, which may be halfway through anything, and makes its own.
template <class T>
class PerProcess {
 public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    Instance* instance = instance_.load();
    if (is_current(instance)) delete instance;
  }

  template <class... Arguments>
  T& get(Arguments&&... arguments) {
    Instance* instance = instance_.load(std::memory_order_acquire);
    if (is_current(instance)) return instance->value;
    std::unique_ptr<Instance> fresh(
        new Instance{fork_generation(), instance, T(std::forward<Arguments>(arguments)...)});
    return instance_.compare_exchange_strong(instance, fresh.get()) ? fresh.release()->value
                                                                    : instance->value;
  }

 private:
  struct Instance {
    unsigned generation;
    Instance* abandoned;
    T value;
  };

  static bool is_current(const Instance* instance) {
    return instance != nullptr && instance->generation == fork_generation();
  }

  std::atomic<Instance*> instance_ = nullptr;
};

}  // namespace trencadis::runtime
