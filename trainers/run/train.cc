#include "tandem/trainers/run/train.h"

#include <ATen/Parallel.h>
#include <c10/core/DeviceGuard.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "tandem/base/files/file.h"
#include "tandem/base/process/heap.h"
#include "tandem/base/process/idle_threads.h"
#include "tandem/base/process/stop_signal.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/monitor.h"
#include "tandem/distributed/device/switches.h"
#include "tandem/distributed/net/address.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/records/metrics_server.h"
#include "tandem/trainers/run/learner.h"
#include "tandem/trainers/run/learner_processes.h"

namespace tandem::internal {
namespace {

// Returns the watcher of Tandem's own processes.
Watcher TakeOverProcess() {
  CatchStopSignals();
  KeepFreedMemory();
  return {.screen = ScreenOf(STDERR_FILENO)};
}

void SetUpProcess(const Settings& settings) {
  SetSwitches(settings.switches);
  at::set_num_threads(settings.learner_threads);
  LetIdleThreadsSleep();
  AllowManyOpenFiles();  // Each actor takes one or two.
}

Watcher WithMetricsServer(Watcher watcher, const Settings& settings) {
  if (!settings.prometheus || watcher.metrics_server != nullptr) return watcher;
  try {
    watcher.metrics_server =
        std::make_shared<MetricsServer>(*settings.prometheus);
  } catch (const StatusError& error) {
    throw StatusError(absl::StatusCode::kAborted,
                      std::string("log.prometheus: ") + error.what());
  }
  return watcher;
}

bool Interrupted() { return ReceivedSignal() != 0; }

// Runs `step` of this rank, and tells the others if it fails by itself.
absl::Status OrAbandon(Group& group,
                       const std::function<absl::Status()>& step) {
  try {
    return step();
  } catch (...) {
    absl::Status own = StatusOfCurrentException();
    group.Abandon(own.message());
    return own;
  }
}

// What rank 0 needs for another attempt, if one is worth making.
struct RestartInfo {
  std::filesystem::path folder;
  std::string address;
  std::string cause;
};

absl::Status RunRank(const Args& config, Settings settings, Group& group,
                     const Watcher& watcher, RestartInfo* restart = nullptr) {
  const GracePeriod grace(settings.checkpoints.grace_s, [&] {
    if (Monitor* monitor = MonitorOf(group)) monitor->Interrupt();
  });
  if (const Monitor* monitor = MonitorOf(group);
      monitor != nullptr && watcher.metrics_server != nullptr)
    watcher.metrics_server->SetHealth([monitor] { return monitor->failure(); });
  const absl::Cleanup forget_group = [&] {
    if (watcher.metrics_server != nullptr)
      watcher.metrics_server->SetHealth(nullptr);
  };
  const c10::DeviceGuard on_device(settings.learners.device);
  settings.actors.cancelled = Interrupted;
  settings.evaluation.interim.before_step =
      settings.evaluation.last.before_step = [] {
        if (Interrupted()) OrThrow(absl::CancelledError("interrupted"));
      };
  Learner learner(config, std::move(settings), group, watcher);
  absl::Status status = OrAbandon(group, [&] { return learner.Prepare(); });
  const bool bad_config = absl::IsInvalidArgument(status);
  if (status.ok()) status = OrAbandon(group, [&] { return learner.Learn(); });
  const auto finish = [&] {
    const absl::Status own = Catching([&] { return learner.Finish(); });
    return !own.ok() && Interrupted() ? absl::CancelledError() : own;
  };
  if (status.ok() && learner.finishes_together())
    status = group.Agree(finish());
  // No rank may go while another is still in the last call that they share.
  status.Update(group.Leave());
  if (status.ok() && !learner.finishes_together()) status = finish();
  if (absl::IsCancelled(status)) status = absl::CancelledError("interrupted");
  // That is how a group fails, unlike a shard or an update.
  if (restart != nullptr && absl::IsUnavailable(status) && !Interrupted()) {
    *restart = {learner.folder(), learner.address(),
                std::string(status.message())};
  }
  if (!status.ok()) learner.Fail(status);
  if (absl::IsCancelled(status))
    return absl::CancelledError("interrupted" + learner.HowToGoOn());
  return status.ok() || bad_config ? status
                                   : absl::AbortedError(status.message());
}

absl::StatusOr<std::unique_ptr<Group>> Join(const GroupOptions& options) {
  if (options.size == 1) return std::make_unique<Group>();
  return Group::Join(options);
}

absl::Status ChildMain(std::span<const std::string> arguments) {
  const LearnerProcesses::ChildArguments orders =
      LearnerProcesses::Read(arguments);
  Settings settings = ReadSettings(orders.config, orders.rank);
  settings.learners.store = orders.store;
  const Watcher watcher = WithMetricsServer(TakeOverProcess(), settings);
  SetUpProcess(settings);
  TANDEM_ASSIGN_OR_RETURN(const std::unique_ptr<Group> group,
                          Join(settings.learners));
  // Rank 0 hears of any failure from here on, and tells the user.
  RunRank(orders.config, std::move(settings), *group, watcher).IgnoreError();
  return absl::OkStatus();
}

TANDEM_INTERNAL_AT_STARTUP(RegisterWorker(LearnerProcesses::kRole, ChildMain));

// This one, and any others that no launcher has started.
absl::Status RunAllRanks(const Args& config, Settings settings,
                         const Watcher& watcher, RestartInfo& restart) {
  LearnerProcesses children;
  GroupOptions options = settings.learners;
  if (!settings.launched) {
    options.on_serving = [&](const std::string& store) {
      children.Start(options.size, store, config);
    };
  }
  options.cancelled = [&] {
    if (!Interrupted()) children.CheckRunning();
    return Interrupted();
  };
  TANDEM_ASSIGN_OR_RETURN(const std::unique_ptr<Group> group, Join(options));
  return RunRank(config, std::move(settings), *group, watcher, &restart);
}

}  // namespace

absl::Status Train(const Args& config) {
  return TrainAsGuest(config, TakeOverProcess());
}

absl::Status TrainAsGuest(const Args& config, const Watcher& given) {
  return Catching([&]() -> absl::Status {
    Args resuming = config;
    Watcher watcher = given;
    RestartInfo restart;
    for (int restarts = 0;; ++restarts) {
      Settings settings = ReadSettings(config);
      SetUpProcess(settings);
      watcher = WithMetricsServer(watcher, settings);
      const bool may_restart = !settings.launched &&
                               settings.learners.size > 1 &&
                               restarts < settings.learner_restarts;
      settings.restarted_after = restart.cause;
      // Remote actors are dialling that port.
      if (!restart.address.empty()) {
        Address listen = OrThrow(Address::Parse(settings.actors.listen));
        listen.port = OrThrow(Address::Parse(restart.address)).port;
        settings.actors.listen = listen.ToString();
      }
      restart = {};
      absl::Status status =
          RunAllRanks(config, std::move(settings), watcher, restart);
      if (!may_restart || restart.folder.empty()) return status;
      resuming.Set({.name = "out", .items = {restart.folder}});
      resuming.Set({.name = "resume", .items = {"true"}});
    }
  });
}

}  // namespace tandem::internal
