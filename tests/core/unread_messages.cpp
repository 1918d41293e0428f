// Fails a test that frees a communicator with a message on it. Open MPI forgets such a message,
// but MPICH delivers it to a later communicator.
#include <gtest/gtest.h>
#include <mpi.h>

int MPI_Comm_free(MPI_Comm* comm) {
  int is_unread = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, *comm, &is_unread, MPI_STATUS_IGNORE);
  EXPECT_EQ(is_unread, 0) << "a communicator is freed with a message on it";
  return PMPI_Comm_free(comm);
}
