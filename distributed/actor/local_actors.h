#ifndef TANDEM_DISTRIBUTED_ACTOR_LOCAL_ACTORS_H_
#define TANDEM_DISTRIBUTED_ACTOR_LOCAL_ACTORS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "tandem/base/process/handover.h"
#include "tandem/base/process/worker_process.h"
#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/net/address.h"

namespace tandem::internal {

// The worker role of these processes, which actor.cc registers.
inline constexpr std::string_view kActorRole = "actor";

inline constexpr int kMaxLocalActors = 1024;

// Keeps a number of actors running on this machine, until it is destroyed. Not
// thread-safe.
class ActorPool {
 public:
  virtual ~ActorPool() = default;

  // Starts those that are missing, and kills those that take too long to join.
  // `elapsed_s` is the time since the last call. One that dies before it has
  // joined is replaced after a pause that grows; if that keeps happening, this
  // fails, unless `others_collect`.
  virtual absl::Status Maintain(double elapsed_s, bool others_collect) = 0;

  // Both ignore a process that is not one of these.
  virtual void Joined(int64_t pid) = 0;
  // Kills the process, so that the next Maintain replaces it. If it had died by
  // itself, says how.
  virtual std::optional<std::string> Drop(int64_t pid) = 0;
};

// Each is a process.
class LocalActors final : public ActorPool {
 public:
  LocalActors() = default;
  LocalActors(const ActorOptions& options, int local_rank, Address learner,
              std::string_view private_token);

  absl::Status Maintain(double elapsed_s, bool others_collect) override;
  void Joined(int64_t pid) override;
  std::optional<std::string> Drop(int64_t pid) override;

  bool AllJoined() const;

 private:
  struct ProcessSlot {
    std::string device;
    std::unique_ptr<WorkerProcess> process;
    bool joined = false;
    double waited_s = 0;
    double pause_s = 0;     // Until it is started.
    int failed_starts = 0;  // In a row.
  };

  ProcessSlot* Find(int64_t pid);

  Address learner_;
  std::unique_ptr<Handover> token_;
  double start_timeout_s_ = 0;
  std::vector<ProcessSlot> slots_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_ACTOR_LOCAL_ACTORS_H_
