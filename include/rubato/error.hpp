// What the library throws. A collective call throws on every rank, with one type and one message.
#pragma once

#include <stdexcept>

namespace rubato {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bad argument, setting or input file. Nothing has been changed, but for a matrix that was being
/// read into.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// The matrix has no such result: its factorization's `info()` is not 0, or the values overflow.
class NumericalError : public Error {
 public:
  using Error::Error;
};

/// Not enough host or device memory, nor a plan that does with less.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A GPU, its driver or NCCL failed. The matrices being written hold unspecified values.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The system failed to read or write a file.
class IoError : public Error {
 public:
  using Error::Error;
};

/// A factorization has written a checkpoint and stopped, as it was asked to. Its matrix holds
/// unspecified values.
class Stopped : public Error {
 public:
  using Error::Error;
};

/// MPI failed. This is the one error that may reach some ranks only.
class CommunicationError : public Error {
 public:
  using Error::Error;
};

}  // namespace rubato
