#include "core/stray_messages.hpp"

#include <gtest/gtest.h>
#include <mpi.h>

int MPI_Comm_free(MPI_Comm* comm) {
  int is_unread = 0;
  PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, *comm, &is_unread, MPI_STATUS_IGNORE);
  EXPECT_EQ(is_unread, 0) << "a communicator is freed with a message on it";
  return PMPI_Comm_free(comm);
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  const int result = PMPI_Iprobe(source, tag, comm, flag, status);
  if (rubato::test::probes_find_a_stray && source == MPI_ANY_SOURCE && tag != MPI_ANY_TAG)
    *flag = 1;
  return result;
}
