#include "local/buffer.hpp"

#include "local/text.hpp"

namespace rubato::local {

Buffer::Buffer(Device& device, Ledger& ledger, Type type, Index rows, Index cols, Memory memory)
    : device_(&device),
      usage_(memory == Memory::device ? &ledger.device : &ledger.host),
      block_(shape_only(type, rows, cols, memory)) {
  if (block_.empty()) return;
  const double bytes = static_cast<double>(rows) * static_cast<double>(cols) * size_of(type);
  if (bytes > 0x1p62) throw OutOfMemory(concat("no machine has the ", byte_text(bytes), " needed"));
  block_.data = device.allocate(block_.bytes(), memory);
  usage_->now += block_.bytes();
  usage_->peak = std::max(usage_->peak, usage_->now);
}

Buffer::Buffer(Buffer&& other) noexcept
    : device_(other.device_), usage_(other.usage_), block_(std::exchange(other.block_, {})) {}

Buffer::~Buffer() {
  if (block_.data == nullptr) return;
  device_->release(block_.data, block_.memory);
  usage_->now -= block_.bytes();
}

}  // namespace rubato::local
