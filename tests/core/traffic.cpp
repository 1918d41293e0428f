#include "core/traffic.hpp"

#include <mpi.h>

namespace {

using rubato::Index;

Index total = 0;

Index bytes_of(int count, MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  return Index{count} * size;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

}  // namespace

Index rubato::test::bytes_given_to_mpi() { return total; }

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  total += bytes_of(count, datatype);
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Ibcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
               MPI_Request* request) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  if (rank == root) total += bytes_of(count, datatype) * (size_of(comm) - 1);
  return PMPI_Ibcast(buffer, count, datatype, root, comm, request);
}

int MPI_Iallreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  total += 2 * bytes_of(count, datatype) * (size_of(comm) - 1) / size_of(comm);
  return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}
