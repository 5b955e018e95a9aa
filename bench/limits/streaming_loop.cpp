// A loop that moves a kernel's bytes and computes next to nothing.

#include <immintrin.h>

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstddef>
#include <span>
#include <thread>
#include <vector>

namespace {

struct Stream {
  char* data;
  std::size_t bytes;
  int is_read;
  int is_written;
};

#ifdef __AVX512F__
using Register = __m512i;
void store_past_caches(Register* place, Register value) { _mm512_stream_si512(place, value); }
#else
using Register = __m256i;
void store_past_caches(Register* place, Register value) { _mm256_stream_si256(place, value); }
#endif

constexpr std::size_t line_bytes = 64;
constexpr std::size_t block_bytes = 256;
constexpr std::size_t registers_per_block = block_bytes / sizeof(Register);

struct Method {
  bool bypasses_caches;
  std::size_t prefetch_bytes;
};

/// The streams advance together, a step at a time, as they do in a kernel.
void move(std::span<const Stream> streams, std::span<const std::size_t> step_bytes, std::size_t first_step,
          std::size_t end_step, Method method) {
  Register sums[registers_per_block] = {};
  for (std::size_t step = first_step; step < end_step; ++step) {
    for (std::size_t index = 0; index < streams.size(); ++index) {
      const Stream stream = streams[index];
      char* const end = stream.data + (step + 1) * step_bytes[index];
      for (char* block = end - step_bytes[index]; block != end; block += block_bytes) {
        auto* registers = reinterpret_cast<Register*>(block);
        if (stream.is_read != 0) {
          for (std::size_t line = 0; method.prefetch_bytes != 0 && line < block_bytes; line += line_bytes) {
            __builtin_prefetch(block + line + method.prefetch_bytes);
          }
          for (std::size_t i = 0; i < registers_per_block; ++i) sums[i] |= registers[i];
        }
        if (stream.is_written != 0 && stream.is_read == 0 && method.bypasses_caches) {
          for (std::size_t i = 0; i < registers_per_block; ++i) store_past_caches(registers + i, sums[i]);
        } else if (stream.is_written != 0) {
          for (std::size_t i = 0; i < registers_per_block; ++i) registers[i] = sums[i];
        }
      }
    }
  }
  for (const Register sum : sums) asm volatile("" : : "v"(sum) : "memory");
  _mm_sfence();
}

}  // namespace

/// The seconds that one pass over the streams takes. Each is aligned to 64 bytes, and about a multiple of the
/// shortest.
extern "C" [[gnu::visibility("default")]] double time_streaming_loop(const Stream* first, int count,
                                                                     int threads, int bypasses_caches,
                                                                     int prefetch_bytes, int passes) {
  const std::span streams(first, count);
  const std::size_t steps =
      std::ranges::min(streams, {}, &Stream::bytes).bytes / (count == 1 ? 8 : 2) / block_bytes;
  std::vector<std::size_t> step_bytes;
  for (const Stream& stream : streams) step_bytes.push_back(stream.bytes / steps / block_bytes * block_bytes);

  std::barrier together(threads);
  std::chrono::steady_clock::time_point start;
  const auto work = [&](int thread) {
    const auto pass = [&] {
      move(streams, step_bytes, steps * thread / threads, steps * (thread + 1) / threads,
           {bypasses_caches != 0, static_cast<std::size_t>(prefetch_bytes)});
    };
    pass();
    together.arrive_and_wait();
    if (thread == 0) start = std::chrono::steady_clock::now();
    for (int done = 0; done < passes; ++done) pass();
    together.arrive_and_wait();
  };
  std::vector<std::jthread> helpers;
  for (int thread = 1; thread < threads; ++thread) helpers.emplace_back(work, thread);
  work(0);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / passes;
}
