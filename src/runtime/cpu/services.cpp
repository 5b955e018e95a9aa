#include "runtime/cpu/services.h"

#include <immintrin.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <format>
#include <string_view>
#include <system_error>

#include "codegen/cpu/abi.h"
#include "runtime/per_process.h"

namespace trencadis::runtime::cpu {
namespace {

/// Each thread's scratch between launches. Unlike a `thread_local`, it still works in a static destructor.
pthread_key_t idle_scratch;

[[gnu::constructor]] void make_scratch_key() {
  pthread_key_create(&idle_scratch, [](void* memory) { delete static_cast<std::shared_ptr<void>*>(memory); });
}

class alignas(64) SpinLock {
 public:
  void lock() {
    for (int tries = 0; is_held_.test() || is_held_.test_and_set(std::memory_order_acquire); ++tries) {
      tries < 1000 ? _mm_pause() : std::this_thread::yield();
    }
  }
  void unlock() { is_held_.clear(std::memory_order_release); }

 private:
  std::atomic_flag is_held_;
};

/// The one or two locks that cover a vector, in the order that they must be taken.
std::pair<SpinLock*, SpinLock*> locks_for(std::uintptr_t address) {
  constexpr std::uintptr_t bytes_per_lock = 256;
  static auto& tables = *new PerProcess<std::array<SpinLock, 251>>;
  auto& locks = tables.get();
  const auto lock_at = [&](std::uintptr_t byte) { return &locks[byte / bytes_per_lock % locks.size()]; };
  return std::minmax({lock_at(address), lock_at(address + bytes_per_lock - 1)});
}

/// One conversion, without its `%`. Length letters are dropped, since every argument is one word.
void print_conversion(std::string_view flags, char letter, std::uint32_t argument) {
  const std::string format = std::format("%{}{}", flags, letter);
  if (std::string_view("fFeEgGaA").find(letter) != std::string_view::npos) {
    const FloatMode keeps_denormals(0x1f80);
    const volatile float number = std::bit_cast<float>(argument);
    std::printf(format.c_str(), number);
  } else {
    std::printf(format.c_str(), argument);
  }
}

}  // namespace

std::shared_ptr<void> map_pages(std::size_t bytes) {
  void* pages = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    throw Error(std::format("cannot allocate {} bytes: {}", bytes, std::generic_category().message(errno)));
  ::madvise(pages, bytes, MADV_HUGEPAGE);
  return {pages, [bytes](void* start) { ::munmap(start, bytes); }};
}

Scratch::Scratch() : memory_(static_cast<std::shared_ptr<void>*>(pthread_getspecific(idle_scratch))) {
  if (!memory_) memory_ = std::make_unique<std::shared_ptr<void>>(map_pages(codegen::cpu::scratch_bytes));
  pthread_setspecific(idle_scratch, nullptr);
}

Scratch::~Scratch() {
  if (pthread_getspecific(idle_scratch) == nullptr) pthread_setspecific(idle_scratch, memory_.release());
}

FloatMode::FloatMode(unsigned mode) : previous_(_mm_getcsr()) { _mm_setcsr(mode); }
FloatMode::~FloatMode() { _mm_setcsr(previous_); }

void lock_vector(std::uintptr_t address) {
  const auto [first, second] = locks_for(address);
  first->lock();
  if (second != first) second->lock();
}

void unlock_vector(std::uintptr_t address) {
  const auto [first, second] = locks_for(address);
  if (second != first) second->unlock();
  first->unlock();
}

void print(const char* format, std::uint32_t argument) {
  constexpr std::size_t longest_flags = 6;
  std::string_view rest = format;
  const auto put = [&](std::size_t count) {
    count = std::min(count, rest.size());
    std::fwrite(rest.data(), 1, count, stdout);
    rest.remove_prefix(count);
  };
  for (put(rest.find('%')); !rest.empty(); put(rest.find('%'))) {
    const auto skip = [&](const char* characters, std::size_t from) {
      return std::min(rest.find_first_not_of(characters, from), rest.size());
    };
    std::size_t flags_end = skip("0123456789", skip("-+ #0", 1));
    if (rest.substr(flags_end).starts_with('.')) flags_end = skip("0123456789", flags_end + 1);
    const std::size_t letter = rest.find_first_not_of("hlb", flags_end);
    if (rest.starts_with("%%")) {
      rest.remove_prefix(1);
      put(1);
    } else if (flags_end <= longest_flags && letter != std::string_view::npos &&
               std::string_view("diuxXocfFeEgGaA").find(rest[letter]) != std::string_view::npos) {
      print_conversion(rest.substr(1, flags_end - 1), rest[letter], argument);
      rest.remove_prefix(letter + 1);
    } else {
      put(1);
    }
  }
}

}  // namespace trencadis::runtime::cpu
