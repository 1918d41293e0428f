#include "checked/clique.hpp"

#include <cstring>
#include <list>
#include <sstream>

namespace rubato::test {

namespace {

using local::Block;
using local::Transfer;

constexpr int meeting_tag = 0;

/// Sends that an abort left unmatched may still be read by MPI, so letters are freed only once
/// sent.
std::list<std::vector<std::byte>>& letters() {
  static std::list<std::vector<std::byte>> letters;
  return letters;
}

class Delivery {
 public:
  Delivery(CliqueMembers clique, Transfer transfer)
      : clique_(std::move(clique)), transfer_(std::move(transfer)) {
    const bool is_sum = transfer_.kind == Transfer::Kind::sum;
    for (int peer = 0; peer < std::ssize(clique_.network_ranks); ++peer) {
      if (transfer_.kind == Transfer::Kind::exchange || (!is_sum && peer == clique_.rank)) continue;
      if (is_sum || clique_.rank == transfer_.root)
        transfer_.sends.push_back({peer, transfer_.data});
      if (is_sum || peer == transfer_.root) transfer_.receives.push_back({peer, transfer_.data});
    }
  }

  bool operator()() {
    if (requests_.size() < transfer_.sends.size()) send();
    for (; received_ < transfer_.receives.size(); ++received_) {
      if (!receive(transfer_.receives[received_])) return false;
    }
    if (!dist::test_all(requests_)) return false;
    for (const auto letter : sent_) letters().erase(letter);
    return true;
  }

 private:
  void send() {
    for (const auto& [peer, data] : transfer_.sends) {
      const auto letter = letters().emplace(letters().end(), sizeof(Index) + data.bytes());
      std::memcpy(letter->data(), &clique_.id, sizeof(Index));
      std::memcpy(letter->data() + sizeof(Index), data.data, data.bytes());
      MPI_Issend(letter->data(), narrow(letter->size()), MPI_BYTE, clique_.network_ranks[peer],
                 clique_.tag, clique_.network, &requests_.emplace_back());
      sent_.push_back(letter);
    }
  }

  bool receive(const local::Message& message) {
    const int source = clique_.network_ranks[message.peer];
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(source, clique_.tag, clique_.network, &arrived, &status);
    if (arrived == 0) return false;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    std::vector<std::byte> letter(bytes);
    MPI_Recv(letter.data(), bytes, MPI_BYTE, source, clique_.tag, clique_.network,
             MPI_STATUS_IGNORE);
    const Block& data = message.data;
    if (std::memcmp(letter.data(), &clique_.id, sizeof(Index)) != 0 ||
        bytes != data.bytes() + Index{sizeof(Index)}) {
      throw std::logic_error("two ranks issued their transfers in different orders");
    }
    const std::byte* payload = letter.data() + sizeof(Index);
    if (transfer_.kind != Transfer::Kind::sum || received_ == 0) {
      std::memcpy(data.data, payload, data.bytes());
    } else {
      with_scalar(data.type, [&]<class T>(T) {
        for (Index i = 0; i < data.size(); ++i)
          data.as<T>()[i] += reinterpret_cast<const T*>(payload)[i];
      });
    }
    return true;
  }

  CliqueMembers clique_;
  Transfer transfer_;
  std::vector<MPI_Request> requests_;
  std::vector<std::list<std::vector<std::byte>>::iterator> sent_;
  std::size_t received_ = 0;
};

}  // namespace

CliqueMembers meet(const dist::Communicator& network, const std::string& name, int rank, int size,
                   int tag) {
  int founder = 0;
  Index serial = 0;
  std::istringstream(name) >> founder >> serial;
  std::vector<int> ranks(size, founder);
  if (rank == 0) {
    for (int other = 1; other < size; ++other) {
      int place = 0;
      MPI_Status status;
      MPI_Recv(&place, 1, MPI_INT, MPI_ANY_SOURCE, meeting_tag, network.get(), &status);
      ranks[place] = status.MPI_SOURCE;
    }
    for (int other = 1; other < size; ++other) {
      MPI_Send(ranks.data(), size, MPI_INT, ranks[other], meeting_tag, network.get());
    }
  } else {
    MPI_Sendrecv(&rank, 1, MPI_INT, founder, meeting_tag, ranks.data(), size, MPI_INT, founder,
                 meeting_tag, network.get(), MPI_STATUS_IGNORE);
  }
  return {network.get(), tag, serial * network.size() + founder, rank, ranks};
}

std::function<bool()> carry_out(const CliqueMembers& clique, Transfer transfer) {
  return Delivery(clique, std::move(transfer));
}

}  // namespace rubato::test
