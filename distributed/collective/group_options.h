#ifndef TANDEM_DISTRIBUTED_COLLECTIVE_GROUP_OPTIONS_H_
#define TANDEM_DISTRIBUTED_COLLECTIVE_GROUP_OPTIONS_H_

#include <c10/core/Device.h>

#include <functional>
#include <string>

#include "absl/status/statusor.h"

namespace tandem {
namespace internal {
inline constexpr int kMaxGroupSize = 4096;
}  // namespace internal

// How a process finds the other ranks of a Group.
struct GroupOptions {
  int rank = 0;
  int size = 1;
  int local_rank = 0;  // Among the ranks on this machine.

  // The HOST:PORT of the store at which the ranks meet. Rank 0 serves it, on
  // `interface`, unless the launcher does.
  std::string store = "127.0.0.1:0";
  bool launcher_serves_store = false;
  // Tells rank 0 where it serves the store, which matters if the port was 0.
  std::function<void(const std::string& store)> on_serving;

  // The network interface that all sockets are bound to, such as "eth0"; empty
  // for loopback. Whoever can reach it can join or disturb the group.
  std::string interface;

  // For a CUDA device, data goes from one GPU to another by NCCL, and each rank
  // needs its own. For any other it goes through the host's memory, by Gloo.
  c10::Device device = c10::kCPU;

  // The heartbeat timeout, after which a rank counts as dead. A busy rank keeps
  // sending heartbeats.
  double timeout_s = 60;
  // The time limit for all ranks to join.
  double start_timeout_s = 300;
  // Polled while Join waits for them.
  std::function<bool()> cancelled;
};

// Fills in the ranks and the store from the variables that torchrun or srun has
// set. Without either, `options` stay as they are. Ranks on several machines
// need an interface.
absl::StatusOr<GroupOptions> FromLauncher(GroupOptions options = {});

}  // namespace tandem

#endif  // TANDEM_DISTRIBUTED_COLLECTIVE_GROUP_OPTIONS_H_
