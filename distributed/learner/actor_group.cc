#include "tandem/distributed/learner/actor_group.h"

#include <memory>
#include <set>
#include <string>
#include <utility>

#include "tandem/base/status.h"
#include "tandem/distributed/wire/identity.h"

namespace tandem::internal {

absl::Status CheckFitsGroup(const HelloMessage& hello,
                            const ReadyMessage& ready,
                            const GroupOptions& learners) {
  if (learners.interface.empty() && hello.host != HostName()) {
    return absl::FailedPreconditionError(
        "the collective transport reaches other machines only with "
        "learners.interface");
  }
  if (ready.processes != 0) {
    return absl::FailedPreconditionError(
        "the collective transport takes single actors; leave --count out");
  }
  return absl::OkStatus();
}

ActorGroup::ActorGroup(const std::map<ConnectionId, std::string>& gpus,
                       at::Device device, const GroupOptions& learners,
                       const ActorOptions& options, Transport& transport,
                       Callbacks callbacks)
    : transport_(transport),
      callbacks_(std::move(callbacks)),
      invitation_{.size = 1, .interface = learners.interface} {
  // NCCL refuses two ranks on one GPU, and may deadlock beside the learners'
  // own use of it.
  bool on_cuda = device.is_cuda() && learners.size == 1;
  std::set<std::string> taken = {UuidOf(device)};
  for (const auto& [id, gpu] : gpus) {
    ranks_[id] = invitation_.size++;
    on_cuda = on_cuda && !gpu.empty() && taken.insert(gpu).second;
  }
  invitation_.on_cuda = on_cuda;
  if (!device.is_cpu() && !on_cuda && options.on_event) {
    options.on_event(
        {.name = "transport_on_host",
         .fields = {{"reason",
                     "NCCL needs one learner, and a GPU of its own for it and "
                     "for each actor; data goes through the host by Gloo"}}});
  }
  pump_ = std::make_unique<GroupPump>(
      GroupOptions{.size = invitation_.size,
                   .on_serving =
                       [this](const std::string& store) {
                         transport_.Post([this, store] { Invite(store); });
                       },
                   .interface = learners.interface,
                   .device = on_cuda ? device : at::kCPU,
                   .timeout_s = options.timeout_s,
                   .start_timeout_s = options.start_timeout_s},
      [this](const absl::Status& cause) {
        transport_.Post([this, cause] { callbacks_.on_broken(cause); });
      });
  pump_->Queue([this](Group& /*group*/) {
    transport_.Post(callbacks_.on_formed);
    return absl::OkStatus();
  });
}

void ActorGroup::Invite(const std::string& store) {
  invitation_.store = store;
  for (const auto& [id, rank] : ranks_) {
    invitation_.rank = rank;
    transport_.Send(id, SealMessage(invitation_));
    callbacks_.on_invited(id);
  }
}

void ActorGroup::Send(ConnectionId id, const TensorDict& weights) {
  pump_->Queue([rank = ranks_.at(id), weights](Group& group) {
    return group.Send(weights, rank);
  });
}

void ActorGroup::Receive(ConnectionId id,
                         std::function<void(const TensorDict&)> on_received) {
  pump_->Queue([this, rank = ranks_.at(id),
                then = std::move(on_received)](Group& group) -> absl::Status {
    TANDEM_ASSIGN_OR_RETURN(const TensorDict data, group.Receive(rank));
    transport_.Post([then, data] { then(data); });
    return absl::OkStatus();
  });
}

}  // namespace tandem::internal
