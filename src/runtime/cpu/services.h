#pragma once

// What the host does on a kernel's behalf.

#include <cstddef>
#include <cstdint>
#include <memory>

namespace trencadis::runtime::cpu {

/// Pages of zeros. Throws Error if the system refuses.
std::shared_ptr<void> map_pages(std::size_t bytes);

/// A thread's scratch memory, for as long as this lives. A nested launch gets its own.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(memory_->get()); }

 private:
  std::unique_ptr<std::shared_ptr<void>> memory_;
};

/// Sets the thread's floating-point mode for as long as this lives, and then restores it, flags and all.
class FloatMode {
 public:
  /// Round to nearest, no traps, and denormals flushed on the way in and out.
  static constexpr unsigned for_kernels = 0x9fc0;

  explicit FloatMode(unsigned mode);
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;
  ~FloatMode();

  [[nodiscard]] unsigned previous() const { return previous_; }

 private:
  unsigned previous_;
};

/// These exclude every other holder whose vector overlaps the one at `address`.
void lock_vector(std::uintptr_t address);
void unlock_vector(std::uintptr_t address);

/// A kernel's `printf`, to standard output. The format is the kernel's, and cannot make this read or write
/// memory.
void print(const char* format, std::uint32_t argument);

}  // namespace trencadis::runtime::cpu
