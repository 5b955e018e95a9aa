#include "runtime/process.h"

#include <pthread.h>

#include <atomic>
#include <csignal>

namespace trencadis::runtime {
namespace {

// A waiting fork goes first, so a stream of compilations cannot starve it.
constexpr pthread_rwlock_t unlocked = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t fork_lock = unlocked;
thread_local unsigned guard_depth = 0;
std::atomic<unsigned> generation = 0;

[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork([] { pthread_rwlock_wrlock(&fork_lock); }, [] { pthread_rwlock_unlock(&fork_lock); },
                 [] {
                   fork_lock = unlocked;
                   ++generation;
                 });
}

}  // namespace

unsigned fork_generation() { return generation.load(std::memory_order_relaxed); }

ForkGuard::ForkGuard() {
  if (guard_depth++ == 0) pthread_rwlock_rdlock(&fork_lock);
}

ForkGuard::~ForkGuard() {
  if (--guard_depth == 0) pthread_rwlock_unlock(&fork_lock);
}

std::thread start_thread(const char* name, std::function<void()> body) {
  return std::thread([name, body = std::move(body)] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

}  // namespace trencadis::runtime
