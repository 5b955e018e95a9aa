#pragma once

#include <llvm/Support/thread.h>

#include <cfenv>
#include <future>
#include <optional>

namespace trencadis {

/// Runs `work` on a thread of its own and returns its result. Clang and LLVM recurse as deep as their
/// input, and compute with the host's floats, so they get neither the caller's stack nor its rounding mode.
template <class Work>
auto on_compiler_thread(Work work) {
  constexpr unsigned stack_bytes = 512U << 20;  // Address space; only the pages in use take memory.
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  llvm::thread(std::optional(stack_bytes), [&task] {
    std::fesetenv(FE_DFL_ENV);
    task();
  }).join();
  return result.get();
}

}  // namespace trencadis
