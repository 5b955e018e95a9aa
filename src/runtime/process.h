#pragma once

// What it takes to live in a process that may fork, and that has its own ideas about signals.

#include <functional>
#include <thread>

namespace trencadis::runtime {

/// Changes in a child of `fork`, which has none of its parent's threads.
unsigned fork_generation();

/// Holds `fork` off, so that a child never inherits a lock of ours, or of LLVM's, that no thread will
/// release. A thread may nest these.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();
};

/// A thread that leaves every signal to the program's own threads.
std::thread start_thread(const char* name, std::function<void()> body);

}  // namespace trencadis::runtime
