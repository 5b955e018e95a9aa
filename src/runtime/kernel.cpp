#include "runtime/kernel.h"

#include <algorithm>
#include <bit>

#include "runtime/process.h"

namespace trencadis::runtime {
namespace {

using codegen::Launch;
using codegen::Placement;
using codegen::Residence;
using codegen::Specialization;
using codegen::TensorArgument;

std::uintptr_t address(const TensorArgument& tensor, std::int64_t offset) {
  return reinterpret_cast<std::uintptr_t>(tensor.data) + offset;
}

bool overlap(const TensorArgument& a, const TensorArgument& b) {
  return address(a, a.lowest) < address(b, b.highest) && address(b, b.lowest) < address(a, a.highest);
}

Placement placement_of(const codegen::Program& program, const Launch& launch, const Device& device) {
  constexpr std::uint64_t cache_line_bytes = 64;
  Placement placement;
  std::size_t bytes = 0;
  std::size_t written_bytes = 0;
  std::uint64_t row_addresses = cache_line_bytes;
  for (std::size_t index = 0; index < program.tensors.size(); ++index) {
    const TensorArgument& tensor = launch.tensors[index];
    const auto own_bytes = static_cast<std::size_t>(tensor.highest - tensor.lowest);
    bytes += own_bytes;
    if (!program.tensors[index].is_written) continue;
    written_bytes += own_bytes;
    for (std::size_t other = 0; other < program.tensors.size(); ++other) {
      if (other != index && overlap(tensor, launch.tensors[other]))
        placement.aliased |= 1U << index | 1U << other;
    }
    if (device.residence_of(own_bytes) == Residence::core_cache) continue;
    row_addresses |= address(tensor, 0);
    for (std::size_t axis = 1; axis < max_rank; ++axis)
      row_addresses |= tensor.layout.size[axis] > 1 ? tensor.layout.stride[axis] : 0;
    placement.streamed |= 1U << index;
  }
  placement.residence = device.residence_of(bytes);
  // A small result is better left in the cache for its reader, however large the inputs.
  if (placement.residence != Residence::memory || device.residence_of(4 * written_bytes) != Residence::memory)
    placement.streamed = 0;
  if (placement.streamed != 0) placement.alignment = 1U << std::countr_zero(row_addresses);
  return placement;
}

codegen::Program prepare(const KernelObject& object) {
  const ForkGuard guard;
  return codegen::prepare(object);
}

}  // namespace

Kernel::Kernel(KernelObject object) : object_(std::move(object)), program_(prepare(object_)) {}

Kernel::~Kernel() {
  const ForkGuard guard;
  delete newest_.load();
}

void Kernel::run(Device& device, const Launch& launch, const StopCheck& should_stop) {
  if (std::ranges::min(launch.index_space) == 0) return;
  const Placement placement = placement_of(program_, launch, device);
  Executable* executable = find(device, launch, placement);
  (executable != nullptr ? *executable : compile(device, launch, placement)).run(launch, should_stop);
}

Executable* Kernel::find(const Device& device, const Launch& launch, const Placement& placement) const {
  const Version* best = nullptr;
  for (const Version* version = newest_.load(std::memory_order_acquire); version != nullptr;
       version = version->older.get()) {
    if (version->device != &device || !version->facts.admits(launch, placement)) continue;
    if (version->facts.fixes_shapes()) return version->executable.get();
    best = version;
  }
  return best != nullptr ? best->executable.get() : nullptr;
}

Executable& Kernel::compile(Device& device, const Launch& launch, const Placement& placement) {
  const ForkGuard guard;
  const std::scoped_lock lock(compiling_);
  if (Executable* compiled_meanwhile = find(device, launch, placement)) return *compiled_meanwhile;

  // Scalars that have changed once for the same shapes are taken to change all the time.
  using Level = Specialization::Level;
  Level level = Level::scalars;
  unsigned count = 0;
  for (const Version* version = newest_.load(); version != nullptr; version = version->older.get()) {
    if (version->device != &device) continue;
    ++count;
    if (version->facts.admits(launch, placement, Level::shapes)) level = Level::shapes;
  }
  if (count >= max_specialized_versions) level = Level::ranks;

  auto version = std::make_unique<Version>(&device, Specialization::of(program_, launch, placement, level));
  version->executable = device.load(program_, version->facts);
  version->older.reset(newest_.load());
  Executable& executable = *version->executable;
  newest_.store(version.release(), std::memory_order_release);
  return executable;
}

}  // namespace trencadis::runtime
