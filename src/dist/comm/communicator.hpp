// Communicator owns an MPI communicator, and offers the small blocking collectives that ranks use
// to agree on a decision.
#pragma once

#include <mpi.h>

#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "support/narrow.hpp"

namespace rubato::dist {

/// Returns true between MPI_Init and MPI_Finalize.
bool mpi_is_running();
void require_mpi();

/// Throws CommunicationError unless `status` is MPI_SUCCESS.
void check_mpi(int status);

/// Returns true if all the requests are complete. It also lets MPI make progress.
bool test_all(std::span<MPI_Request> requests);

class Communicator {
 public:
  /// Makes a null communicator, such as `split` returns on a rank that it leaves out.
  Communicator() = default;
  static Communicator duplicate(MPI_Comm comm);

  Communicator(Communicator&& other) noexcept;
  Communicator& operator=(Communicator&& other) noexcept;
  ~Communicator();

  /// Works like MPI_Comm_split. A rank that passes a negative `color` is left out.
  Communicator split(int color, int key = 0) const;
  Communicator split_by_node() const;

  MPI_Comm get() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Returns true if the last `agree` on this communicator threw a DeviceError. All ranks have the
  /// same answer.
  bool has_device_error() const { return has_device_error_; }
  void set_device_error(bool is_thrown) const { has_device_error_ = is_thrown; }

  /// These two sleep while they wait, and are for when a rank may arrive much later than the
  /// others. The other collectives spin.
  Index sleeping_min(Index value) const;
  void wait_for_all() const { sleeping_min(0); }

  Index min(Index value) const;
  Index max(Index value) const { return -min(-value); }
  bool all(bool value) const { return min(value ? 1 : 0) == 1; }
  void max(std::span<double> values) const;
  Index sum(Index value) const;
  void sum(std::span<double> values) const;
  void sum(std::span<std::complex<double>> values) const {
    sum({reinterpret_cast<double*>(values.data()), 2 * values.size()});
  }

  /// Returns the maximum over all ranks, or NaN if any rank passes NaN.
  double largest(double value) const;

  void broadcast(std::string& text, int root) const;

  /// These work like MPI_Isend and MPI_Recv.
  MPI_Request start_send(std::span<const std::byte> bytes, int to) const;
  void receive(std::span<std::byte> bytes, int from) const;

  /// Sends the text from one rank to another. Only those two ranks call it.
  void pass(std::string& text, int from, int to) const;

  template <class T>
  void broadcast(std::span<T> values, int root) const {
    static_assert(std::is_trivially_copyable_v<T>);
    check_mpi(MPI_Bcast(values.data(), narrow(values.size_bytes()), MPI_BYTE, root, comm_));
  }

  /// Returns every rank's value on every rank, like MPI_Allgather.
  std::vector<std::string> gather(const std::string& text) const;

  template <class T>
  std::vector<T> gather(const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(size_);
    check_mpi(
        MPI_Allgather(&value, sizeof(T), MPI_BYTE, values.data(), sizeof(T), MPI_BYTE, comm_));
    return values;
  }

 private:
  explicit Communicator(MPI_Comm adopted);

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = -1;
  int size_ = 0;
  mutable bool has_device_error_ = false;
};

}  // namespace rubato::dist
