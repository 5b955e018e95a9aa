#include "trencadis/stream.hpp"

#include "runtime/kernel.h"
#include "runtime/queue.h"

namespace trencadis {

bool Event::is_done() const { return event_->is_done(); }
void Event::wait() const { event_->wait(); }

double Event::seconds_since(const Event& earlier) const {
  return std::chrono::duration<double>(event_->wait() - earlier.event_->wait()).count();
}

Stream::Stream(Device device) : device_(device), queue_(std::make_unique<runtime::Queue>(*device.device_)) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

void Stream::launch(const Kernel& kernel, const std::vector<Argument>& arguments, Dims index_space) {
  codegen::Launch launch{};
  kernel.kernel_->bind(arguments, index_space, launch);
  // The copy of the arguments keeps their buffers alive.
  queue_->submit([code = kernel.kernel_, device = device_.device_, launch,
                  arguments](const StopCheck& should_stop) { code->run(*device, launch, should_stop); });
}

void Stream::write(const Buffer& destination, const void* source, std::size_t bytes, std::size_t offset) {
  destination.check_range(bytes, offset);
  queue_->submit([buffer = Buffer(destination), source, bytes, offset](const StopCheck&) mutable {
    buffer.write(source, bytes, offset);
  });
}

void Stream::read(const Buffer& source, void* destination, std::size_t bytes, std::size_t offset) {
  source.check_range(bytes, offset);
  queue_->submit(
      [source, destination, bytes, offset](const StopCheck&) { source.read(destination, bytes, offset); });
}

Event Stream::record() { return Event(queue_->record(/*forgives=*/false)); }

void Stream::wait(const Event& event) {
  queue_->submit([awaited = event.event_](const StopCheck& should_stop) { awaited->wait(should_stop); });
}

void Stream::synchronize() { queue_->record(/*forgives=*/true)->wait(); }
void Stream::cancel() { queue_->cancel(); }

}  // namespace trencadis
