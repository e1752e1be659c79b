#include "tandem/distributed/collective/rendezvous.h"

#include <sched.h>

#include <chrono>
#include <cstdlib>
#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tandem/base/deadline.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/collective/nccl.h"
#include "tandem/distributed/net/sockets.h"
#include "tandem/distributed/net/token.h"

namespace tandem::internal {
namespace {

using StorePtr = c10::intrusive_ptr<c10d::Store>;

// Holds "EPOCH TOKEN ADDRESS" of rank 0's monitor. A launcher's store keeps its
// keys across restarts, so the value counts only once that monitor has
// answered, and all other keys start with the epoch.
constexpr const char* kInvitation = "tandem/invitation";
constexpr double kPollSeconds = 0.02;

std::chrono::milliseconds Milliseconds(double seconds) {
  return std::chrono::milliseconds(static_cast<int64_t>(1000 * seconds));
}

// Gloo's network thread spins while a connection is locked. If waking it
// displaces the thread that holds the lock, each message costs a time slice;
// one of the batch class displaces none.
auto GlooDevice(const std::string& host) {
  return std::async(
             std::launch::async,
             [&] {
               const sched_param priority = {};
               sched_setscheduler(0, SCHED_BATCH, &priority);
               return c10d::ProcessGroupGloo::createDeviceForHostname(host);
             })
      .get();
}

class Rendezvous {
 public:
  explicit Rendezvous(const GroupOptions& options)
      : options_(options),
        interface_(options.interface.empty() ? "lo" : options.interface),
        host_(OrThrow(AddressOfInterface(interface_))),
        deadline_(options.start_timeout_s) {}

  RendezvousResult Run() && {
    const StorePtr store = OpenStore();
    options_.rank == 0 ? Invite(*store) : Accept(*store);
    Monitor& monitor = *meeting_.monitor;
    while (!monitor.Await([&] { return monitor.assembled(); }, kPollSeconds)) {
      OrThrow(monitor.failure());
      KeepWaiting(absl::StrCat("all ", options_.size, " ranks"));
    }
    const auto within = [&](const char* name) {
      return c10::make_intrusive<c10d::PrefixStore>(
          absl::StrCat("tandem/", meeting_.epoch, name), store);
    };
    meeting_.gloo = MakeGloo(within(""));
    meeting_.gloo->setTimeout(kForEver);
    if (options_.device.is_cuda()) {
      meeting_.nccl = ConnectNccl(within("/nccl"), options_, [&] {
        OrThrow(monitor.failure());
        KeepWaiting("NCCL to connect" + NcclHint());
      });
    }
    return std::move(meeting_);
  }

 private:
  void KeepWaiting(std::string_view awaited) const {
    if (options_.cancelled && options_.cancelled()) {
      throw StatusError(absl::StatusCode::kCancelled,
                        "cancelled while the ranks were meeting");
    }
    if (!deadline_.Passed()) return;
    throw StatusError(
        absl::StatusCode::kDeadlineExceeded,
        absl::StrCat(
            "rank ", options_.rank, " waited ", options_.start_timeout_s,
            " s for ", awaited, ", on the interface ", Quoted(interface_),
            "; to run alone in a launcher's shell, set learners.count=1"));
  }

  void Pause(std::string_view awaited) const {
    KeepWaiting(awaited);
    std::this_thread::sleep_for(Milliseconds(kPollSeconds));
  }

  StorePtr OpenStore() const {
    Address address = OrThrow(Address::Parse(options_.store));
    c10d::TCPStoreOptions store = {
        .isServer = options_.rank == 0 && !options_.launcher_serves_store,
        .waitWorkers = false,
        .timeout = Milliseconds(options_.timeout_s)};
    if (store.isServer) {
      // Left to itself, the store would listen on every interface.
      std::tie(store.masterListenFd, address) =
          OrThrow(ListeningSocket({.host = host_, .port = address.port}));
    } else {
      // Its own waiting is loud, and cannot be cancelled.
      while (!IsListening(address)) {
        Pause(absl::StrCat("the store at ", Printable(options_.store),
                           " (MASTER_ADDR must be rank 0's address there)"));
      }
    }
    store.port = address.port;
    StorePtr opened = c10::make_intrusive<c10d::TCPStore>(address.host, store);
    if (store.isServer && options_.on_serving)
      options_.on_serving(address.ToString());
    return opened;
  }

  std::shared_ptr<Monitor> NewMonitor() const {
    return std::make_shared<Monitor>(options_.rank, options_.size,
                                     options_.timeout_s);
  }

  void Invite(c10d::Store& store) {
    const std::string token = NewToken();
    meeting_.epoch = NewToken();
    meeting_.monitor = NewMonitor();
    const Address address = OrThrow(meeting_.monitor->Serve(host_, token));
    store.set(kInvitation, absl::StrCat(meeting_.epoch, " ", token, " ",
                                        address.ToString()));
  }

  void Accept(c10d::Store& store) {
    for (;; Pause("rank 0")) {
      if (!store.check({kInvitation})) continue;
      const std::vector<std::string> words =
          absl::StrSplit(store.get_to_str(kInvitation), ' ');
      TORCH_CHECK(words.size() == 3, "the store at ", options_.store,
                  " belongs to another program");
      meeting_.epoch = words[0];
      meeting_.monitor = NewMonitor();
      Monitor& monitor = *meeting_.monitor;
      monitor.Visit(OrThrow(Address::Parse(words[2])), words[1]);
      while (!monitor.Await([&] { return monitor.welcomed(); }, kPollSeconds) &&
             monitor.failure().ok()) {
        KeepWaiting("rank 0");
      }
      if (monitor.welcomed()) return;
    }
  }

  // All ranks are here by now, so connecting them has the shorter timeout.
  c10::intrusive_ptr<c10d::Backend> MakeGloo(const StorePtr& store) const {
    const auto gloo = c10d::ProcessGroupGloo::Options::create(
        Milliseconds(options_.timeout_s));
    gloo->devices = {GlooDevice(host_)};
    gloo->threads = 1;
    return c10::make_intrusive<c10d::ProcessGroupGloo>(store, options_.rank,
                                                       options_.size, gloo);
  }

  const GroupOptions& options_;
  std::string interface_;
  std::string host_;
  Deadline deadline_;
  RendezvousResult meeting_;
};

}  // namespace

RendezvousResult Meet(const GroupOptions& options) {
  return Rendezvous(options).Run();
}

}  // namespace tandem::internal
