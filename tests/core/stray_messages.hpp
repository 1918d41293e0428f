// Messages that outlive their communicator. Open MPI forgets them, but MPICH delivers them to a
// later one. In a test that links this, freeing a communicator with a message on it is a failure.
#pragma once

namespace rubato::test {

/// While set, each probe for one tag from any rank finds a message.
inline bool probes_find_a_stray = false;

}  // namespace rubato::test
