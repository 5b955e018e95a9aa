#include <immintrin.h>

#include <cfenv>
#include <cmath>
#include <csignal>
#include <cstdlib>

#include "kernels.h"

namespace trencadis::test {
namespace {

/// Compiles a kernel that no cache has seen, and returns 1 / 3 as it computes that.
float compile_and_launch() {
  static int version = 0;
  const Kernel kernel = Kernel::from_source(
      "void main(tensor y, float three) { v_f32_st_tnsr((int5){0}, y, 1 / three); int other = " +
      std::to_string(++version) + "; s_f32_st_g(gen_addr((int5){other + 64}, y), 0); }");
  std::vector<float> y(1);
  kernel.run({Tensor(y, {1}), 3}, {1});
  std::vector<float> large(64'000);
  affine().run({Tensor(large, {64'000}), Tensor(large, {64'000}), 1}, {1000});
  return y[0];
}

// NOLINTBEGIN(bugprone-random-generator-seed, concurrency-mt-unsafe)
TEST(HostState, RandIsLeftAlone) {
  std::srand(7);
  const int expected = std::rand();
  std::srand(7);
  compile_and_launch();
  EXPECT_EQ(std::rand(), expected);
}
// NOLINTEND(bugprone-random-generator-seed, concurrency-mt-unsafe)

TEST(HostState, SignalsAreLeftAlone) {
  const auto snapshot = [] {
    std::vector<std::pair<void (*)(int), int>> state;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    for (int signal = 1; signal < SIGSYS + 1; ++signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      state.emplace_back(action.sa_handler, sigismember(&blocked, signal));
    }
    return state;
  };
  const auto at_start = snapshot();
  compile_and_launch();
  EXPECT_EQ(snapshot(), at_start);
  struct sigaction interrupt{};
  sigaction(SIGUSR2, nullptr, &interrupt);  // One that LLVM would take, had an earlier test let it.
  EXPECT_EQ(interrupt.sa_handler, SIG_DFL);
}

TEST(HostState, TheFloatingPointModeIsNeitherChangedNorObeyed) {
  constexpr unsigned mode_bits = 0xffc0;
  std::fesetround(FE_DOWNWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  const unsigned mode = _mm_getcsr() & mode_bits;
  const float third = compile_and_launch();
  std::vector<float> infinite{INFINITY};
  affine().run({Tensor(infinite, {1}), Tensor(infinite, {1}), 0}, {1});
  const unsigned mode_after = _mm_getcsr() & mode_bits;
  std::fesetenv(FE_DFL_ENV);
  EXPECT_EQ(mode_after, mode);
  EXPECT_EQ(third, 0x1.555556p-2F);
  EXPECT_TRUE(std::isnan(infinite[0]));
}

}  // namespace
}  // namespace trencadis::test
