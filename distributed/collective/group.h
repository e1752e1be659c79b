// Group: collectives and point-to-point messages of TensorDicts, among a fixed
// set of processes, over NCCL or Gloo.
//
//   auto group = Group::Join(FromLauncher().value()).value();
//   absl::Status status = group->AllReduce(adam.Gradients());

#ifndef TANDEM_DISTRIBUTED_COLLECTIVE_GROUP_H_
#define TANDEM_DISTRIBUTED_COLLECTIVE_GROUP_H_

#include <c10/util/FunctionRef.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/distributed/collective/group_options.h"
#include "tandem/distributed/collective/reduction.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

class Group;

namespace internal {

class Backend;
class Monitor;

// The same on all ranks, and different for each attempt at a job.
const std::string& EpochOf(const Group& group);

// Null for a group without sockets.
Monitor* MonitorOf(const Group& group);

// The same ranks over the CPU, for decisions and tallies.
Group& HostGroupOf(Group& group);

// Runs `step` as one of the group's calls. The group must have sockets.
absl::Status WithBackend(Group& group, c10::function_ref<void(Backend&)> step);

}  // namespace internal

// Each call blocks, without a time limit, until the ranks that it involves have
// made theirs. So all ranks must make their calls in the same order. When a
// rank dies, freezes or abandons the group, all current and later calls of the
// other ranks fail within the timeout. Nothing throws. Not thread-safe, except
// for Abandon.
//
// A TensorDict travels as its size and then one buffer, and arrives as views of
// that buffer on `device()`. The receiver need not know its keys or shapes.
class Group {
 public:
  // Blocks until all ranks have called it.
  static absl::StatusOr<std::unique_ptr<Group>> Join(
      const GroupOptions& options);
  // A group of one rank without sockets, so that the same code serves one
  // learner and several.
  Group();
  // Without Leave, the other ranks see this one as lost.
  ~Group();

  int rank() const { return options_.rank; }
  int size() const { return options_.size; }
  const GroupOptions& options() const { return options_; }
  // The options' device if it is a CUDA one, and otherwise the CPU.
  at::Device device() const;

  absl::Status Send(const TensorDict& data, int to);
  absl::StatusOr<TensorDict> Receive(int from);

  // Returns the `data` of `root`.
  absl::StatusOr<TensorDict> Broadcast(const TensorDict& data, int root = 0);

  // These return each rank's data in rank order; keys and shapes may differ.
  // Gather returns an empty vector on ranks other than `root`.
  absl::StatusOr<std::vector<TensorDict>> Gather(const TensorDict& data,
                                                 int root = 0);
  absl::StatusOr<std::vector<TensorDict>> AllGather(const TensorDict& data);

  // In place, with the same bits on every rank, in one buffer for each dtype.
  // Tensors are paired by key. If keys, shapes or dtypes differ, all ranks get
  // InvalidArgument.
  absl::Status AllReduce(const TensorDict& data,
                         Reduction reduction = Reduction::kSum);
  // Skips that check, which costs a round trip. Meant for Adam::Gradients.
  absl::Status AllReduce(const at::Tensor& tensor,
                         Reduction reduction = Reduction::kSum);

  // Lets all ranks take the same branch. Returns OK if `own` is OK on every
  // rank, and otherwise the error of the lowest rank that has one. Any other
  // error takes precedence over Cancelled.
  absl::Status Agree(const absl::Status& own);

  // Every rank ends with Leave. One rank may call Abandon instead, which makes
  // the others fail.
  absl::Status Leave();
  void Abandon(std::string_view reason);

 private:
  friend const std::string& internal::EpochOf(const Group& group);
  friend internal::Monitor* internal::MonitorOf(const Group& group);
  friend Group& internal::HostGroupOf(Group& group);
  friend absl::Status internal::WithBackend(
      Group& group, c10::function_ref<void(internal::Backend&)> step);

  absl::Status CheckRank(int rank) const;
  // Runs `step`, which uses the backend, unless the group has ended. What it
  // throws fails the group.
  absl::Status Attempt(c10::function_ref<void()> step);
  absl::StatusOr<std::vector<TensorDict>> GatherTo(const TensorDict& data,
                                                   std::optional<int> root);

  GroupOptions options_;
  std::string epoch_;
  std::shared_ptr<internal::Backend> backend_;
  std::unique_ptr<Group> on_host_;  // If this is on a GPU.
  absl::Status ended_;
};

}  // namespace tandem

#endif  // TANDEM_DISTRIBUTED_COLLECTIVE_GROUP_H_
