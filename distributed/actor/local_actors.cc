#include "tandem/distributed/actor/local_actors.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/deadline.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

constexpr int kMaxFailedStarts = 4;
constexpr double kFirstRetrySeconds = 0.25;
constexpr double kLongestRetrySeconds = 30;

// A dying process closes its sockets a moment before it can be reaped.
constexpr double kDyingSeconds = 0.05;

}  // namespace

LocalActors::LocalActors(const ActorOptions& options, int local_rank,
                         Address learner, std::string_view private_token)
    : learner_(std::move(learner)),
      token_(std::make_unique<Handover>(private_token)),
      start_timeout_s_(options.start_timeout_s),
      slots_(options.remote_only ? 0 : options.count) {
  for (size_t turn = local_rank * slots_.size(); ProcessSlot& slot : slots_)
    slot.device = options.devices[turn++ % options.devices.size()];
}

absl::Status LocalActors::Maintain(double elapsed_s, bool others_collect) {
  for (ProcessSlot& slot : slots_) {
    if (slot.joined) continue;  // Its connection will tell if it dies.
    if (slot.process != nullptr) {
      slot.waited_s += elapsed_s;
      std::optional<std::string> end = slot.process->Poll();
      if (!end && slot.waited_s > start_timeout_s_)
        end = absl::StrCat("did not join within ", start_timeout_s_, " s");
      if (!end) continue;
      if (++slot.failed_starts >= kMaxFailedStarts && !others_collect) {
        return absl::AbortedError(
            absl::StrCat("an actor process failed to start ",
                         slot.failed_starts, " times; the last ", *end));
      }
      slot.process.reset();
      slot.pause_s =
          std::min(kFirstRetrySeconds * std::exp2(slot.failed_starts - 1),
                   kLongestRetrySeconds);
    }
    slot.pause_s -= elapsed_s;
    if (slot.pause_s > 0) continue;
    slot.waited_s = 0;
    TANDEM_ASSIGN_OR_RETURN(
        slot.process,
        WorkerProcess::Spawn(kActorRole, {learner_.ToString(), slot.device},
                             {token_->descriptor()}));
  }
  return absl::OkStatus();
}

void LocalActors::Joined(int64_t pid) {
  if (ProcessSlot* slot = Find(pid)) slot->joined = true;
}

std::optional<std::string> LocalActors::Drop(int64_t pid) {
  ProcessSlot* slot = Find(pid);
  if (slot == nullptr) return std::nullopt;
  slot->process->AwaitExit(Deadline(kDyingSeconds));
  std::optional<std::string> end = slot->process->Poll();
  slot->process->Kill();
  if (slot->joined) *slot = {.device = slot->device};
  return end;
}

bool LocalActors::AllJoined() const {
  return std::ranges::all_of(slots_, &ProcessSlot::joined);
}

LocalActors::ProcessSlot* LocalActors::Find(int64_t pid) {
  const auto found = std::ranges::find_if(slots_, [&](const ProcessSlot& slot) {
    return slot.process != nullptr && slot.process->pid() == pid;
  });
  return found == slots_.end() ? nullptr : &*found;
}

}  // namespace tandem::internal
