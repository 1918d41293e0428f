#include "power/hardware/nvml.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "support/text.hpp"

namespace rubato::power {

namespace {

// These are copied from NVML's interface, whose header comes with the driver's kit, not CUDA's.
using Status = int;
constexpr Status success = 0;
constexpr Status not_supported = 3;
constexpr Status no_permission = 4;
constexpr Status function_not_found = 13;
constexpr int graphics_clock = 0;
constexpr int memory_clock = 2;

template <class... Arguments>
Status call(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<Status (*)(Arguments...)>(dlsym(library, name));
  return function == nullptr ? function_not_found : function(arguments...);
}

/// Starting NVML takes long, so it stays loaded.
void* load_nvml(const std::string& path) {
  static std::mutex mutex;
  static std::map<std::string, void*> loaded;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = loaded.try_emplace(path, nullptr);
  if (is_new && !path.empty()) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (library != nullptr && call(library, "nvmlInit_v2") == success) entry->second = library;
  }
  return entry->second;
}

class Card {
 public:
  static std::optional<Card> find(const std::string& path, const std::string& uuid) {
    void* library = uuid.empty() ? nullptr : load_nvml(path);
    void* handle = nullptr;
    if (library == nullptr ||
        call(library, "nvmlDeviceGetHandleByUUID", uuid.c_str(), &handle) != success) {
      return {};
    }
    return Card(library, handle, uuid);
  }

  const std::string& uuid() const { return uuid_; }

  template <class... Arguments>
  Status operator()(const char* function, Arguments... arguments) const {
    return call(library_, function, handle_, arguments...);
  }

 private:
  Card(void* library, void* handle, std::string uuid)
      : library_(library), handle_(handle), uuid_(std::move(uuid)) {}

  void* library_;
  void* handle_;
  std::string uuid_;
};

class GpuMeter : public Meter {
 public:
  explicit GpuMeter(Card card) : card_(std::move(card)) {}

  std::string name() const override { return card_.uuid(); }

  std::optional<double> joules() override {
    unsigned long long millijoules = 0;
    if (card_("nvmlDeviceGetTotalEnergyConsumption", &millijoules) != success) return {};
    return static_cast<double>(millijoules) / 1e3;
  }

 private:
  Card card_;
};

std::vector<Index> clocks_of(const Card& card) {
  // Under MIG, one clock serves other people's jobs too.
  unsigned mig = 0;
  unsigned pending = 0;
  if (card("nvmlDeviceGetMigMode", &mig, &pending) == success && mig != 0) return {};

  unsigned memory = 0;
  std::vector<unsigned> megahertz(1024);
  auto count = static_cast<unsigned>(megahertz.size());
  if (card("nvmlDeviceGetMaxClockInfo", memory_clock, &memory) != success ||
      card("nvmlDeviceGetSupportedGraphicsClocks", memory, &count, megahertz.data()) != success) {
    return {};
  }
  std::vector<Index> clocks(megahertz.begin(), megahertz.begin() + count);
  std::ranges::sort(clocks, std::greater());
  return clocks;
}

std::optional<Index> current_clock_of(const Card& card) {
  unsigned megahertz = 0;
  const bool is_known = card("nvmlDeviceGetClockInfo", graphics_clock, &megahertz) == success;
  return is_known && megahertz > 0 ? std::optional<Index>(megahertz) : std::nullopt;
}

class GpuDomain : public ClockDomain {
 public:
  GpuDomain(Card card, std::optional<ClockLock> lock)
      : card_(std::move(card)), lock_(lock), supported_(clocks_of(card_)) {
    if (lock) std::erase_if(supported_, [&](Index clock) { return clock > lock->most; });
  }

  std::string name() const override { return card_.uuid(); }
  const std::vector<Index>& supported() const override { return supported_; }

  Index observed() const override { return current_clock_of(card_).value_or(supported_.front()); }

  void limit(Index clock) override { set({supported_.back(), clock}); }

  std::string state() const override {
    return lock_ ? concat(lock_->least, ',', lock_->most) : "unlocked";
  }

  void restore(const std::string& state) override {
    ClockLock lock;
    char comma = 0;
    if (std::istringstream(state) >> lock.least >> comma >> lock.most) return set(lock);
    check(card_("nvmlDeviceResetGpuLockedClocks"));
  }

 private:
  void set(ClockLock lock) const {
    check(card_("nvmlDeviceSetGpuLockedClocks", static_cast<unsigned>(lock.least),
                static_cast<unsigned>(lock.most)));
  }

  void check(Status status) const {
    if (status == success) return;
    throw DeviceError(concat("cannot set the clock of ", card_.uuid(), ": ",
                             status == no_permission   ? "that takes root"
                             : status == not_supported ? "the card does not support it"
                                                       : concat("NVML's error ", status)));
  }

  Card card_;
  std::optional<ClockLock> lock_;
  std::vector<Index> supported_;
};

}  // namespace

std::unique_ptr<Meter> open_gpu_meter(const std::string& library, const std::string& uuid) {
  const std::optional<Card> card = Card::find(library, uuid);
  std::unique_ptr<Meter> meter = card ? std::make_unique<GpuMeter>(*card) : nullptr;
  return meter && meter->joules() ? std::move(meter) : nullptr;
}

std::optional<Index> read_gpu_clock(const std::string& library, const std::string& uuid) {
  const std::optional<Card> card = Card::find(library, uuid);
  return card ? current_clock_of(*card) : std::nullopt;
}

std::unique_ptr<ClockDomain> open_gpu_domain(const std::string& library, const std::string& uuid,
                                             std::optional<ClockLock> lock) {
  const std::optional<Card> card = Card::find(library, uuid);
  return card ? std::make_unique<GpuDomain>(*card, lock) : nullptr;
}

}  // namespace rubato::power
