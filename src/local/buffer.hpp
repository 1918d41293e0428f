// Owned memory, and the count of it.
#pragma once

#include "local/device.hpp"

namespace rubato::local {

struct Usage {
  Index now = 0;
  Index peak = 0;
};

struct Ledger {
  Usage host;
  Usage device;
};

/// A column-major array without gaps. The device and the ledger must outlive it.
class Buffer {
 public:
  /// Throws OutOfMemory, on this rank. The contents are undefined.
  Buffer(Device& device, Ledger& ledger, Type type, Index rows, Index cols, Memory memory);
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&&) = delete;
  ~Buffer();

  const Block& block() const { return block_; }

 private:
  Device* device_;
  Usage* usage_;
  Block block_;
};

}  // namespace rubato::local
