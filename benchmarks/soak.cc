// One learner with many actors, 64 to a host. Prints its memory and what an
// unroll costs it, ten times over the run. A host is killed and replaced after
// the first tenth, and the weights after the second are compared with those of
// a run without actors.
//
//   ./bazelw run //benchmarks:soak -- [HOSTS [SECONDS [ENVS_PER_SHARD]]]
#include <ATen/Parallel.h>
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <fstream>
#include <iostream>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "tandem/base/at_startup.h"
#include "tandem/base/deadline.h"
#include "tandem/base/files/file.h"
#include "tandem/base/init.h"
#include "tandem/base/process/heap.h"
#include "tandem/base/process/worker_process.h"
#include "tandem/base/status.h"
#include "tandem/distributed/actor/actor.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/modules/weights.h"
#include "tandem/objectives/adam.h"
#include "tandem/objectives/ppo_loss.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/trainers/checkpoint/weights_digest.h"

namespace tandem::internal {
namespace {

constexpr int kActorsPerHost = 64;

// A thousand processes with libtorch would not fit on one small machine.
class ThreadPoolOfActors final : public ActorPool {
 public:
  ThreadPoolOfActors(const Address& host, const std::string& token) {
    const ActorSettings settings = {
        .find_learner = [address = host.ToString()] { return address; },
        .private_token = token};
    for (int i = 0; i < kActorsPerHost; ++i)
      std::thread([settings] { KeepJoining(settings).IgnoreError(); }).detach();
  }

  absl::Status Maintain(double /*elapsed_s*/,
                        bool /*others_collect*/) override {
    return absl::OkStatus();
  }
  void Joined(int64_t /*pid*/) override {}
  std::optional<std::string> Drop(int64_t /*pid*/) override { return {}; }
};

absl::Status RunHost(std::span<const std::string> arguments) {
  return KeepJoining({.options = {.count = kActorsPerHost},
                      .find_learner = [&] { return arguments[0]; },
                      .make_pool =
                          [](const ActorOptions& /*options*/,
                             const Address& host, const std::string& token) {
                            return std::make_unique<ThreadPoolOfActors>(host,
                                                                        token);
                          }});
}
TANDEM_INTERNAL_AT_STARTUP(RegisterWorker("host", RunHost));

double ResidentMib() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return static_cast<double>(pages * getpagesize()) / (1 << 20);
}

// Without what has been freed, which the resident size includes.
double AllocatedMib() {
  const struct mallinfo heap = mallinfo();
  return (static_cast<double>(heap.uordblks) + heap.hblkhd) / (1 << 20);
}

double CpuSeconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

// One step of PPO on each round.
class SoakLearner {
 public:
  explicit SoakLearner(const Job& job)
      : model_(MakeJobModel(job, MakeShardEnv(job).env->specs(), at::kCPU)),
        adam_({{{"policy", model_.policy->Parameters()},
                {"value", model_.value->Parameters()}},
               {}}) {}

  // Returns the process's CPU seconds outside the update.
  double Learn(DistributedCollector& collector) {
    const double before = CpuSeconds();
    OrThrow(collector.Publish(Weights(*model_.policy)));
    TensorDict round = OrThrow(collector.Next()).ShallowCopy();
    const double spent = CpuSeconds() - before;
    Gae(*model_.value, round);
    adam_.ZeroGrad();
    PpoLoss(*model_.policy, *model_.value, round)["loss"].backward();
    adam_.Step(1e-3);
    digests_.push_back(WeightsSha256(Weights(*model_.policy)));
    return spent;
  }

  const std::vector<std::string>& digests() const { return digests_; }

 private:
  Model model_;
  Adam adam_;
  std::vector<std::string> digests_;
};

absl::Status Soak(int count, double seconds, int64_t envs) {
  KeepFreedMemory();
  at::set_num_threads(1);
  AllowManyOpenFiles();

  const Job job = {.env_id = "CartPole-v1",
                   .shards = int64_t{count} * kActorsPerHost,
                   .envs_per_shard = envs,
                   .unroll_length = 32};
  std::atomic<int> joined = 0;
  std::atomic<int> lost = 0;
  const auto on_event = [&](const Event& event) {
    if (event.name == "actor_joined") ++joined;
    if (event.name == "actor_lost") ++lost;
  };
  const auto collector = OrThrow(DistributedCollector::Create(
      job, {.remote_only = true, .min_count = count, .on_event = on_event}));
  std::vector<std::unique_ptr<WorkerProcess>> hosts(count);
  const auto spawn = [&] {
    return OrThrow(WorkerProcess::Spawn("host", {collector->address()}));
  };
  for (std::unique_ptr<WorkerProcess>& host : hosts) host = spawn();
  TANDEM_RETURN_IF_ERROR(collector->Start());

  absl::PrintF(
      "| Seconds | Hosts | Lost | Rounds | Resident MiB | Allocated MiB | KiB "
      "of an unroll | "
      "Learner's CPU for one, µs |\n| --- | --- | --- | --- | --- | --- | --- "
      "| --- |\n");
  SoakLearner stormy(job);
  size_t compared = 0;
  const Stopwatch watch;
  for (int tenth = 1; tenth <= 10; ++tenth) {
    double cpu_s = 0;
    int64_t unrolls = 0;
    do {
      cpu_s += stormy.Learn(*collector);
      unrolls += job.shards;
    } while (watch.Seconds() < seconds * tenth / 10);
    absl::PrintF("| %.0f | %d | %d | %d | %.1f | %.1f | %d | %.0f |\n",
                 watch.Seconds(), joined - lost, lost.load(),
                 stormy.digests().size(), ResidentMib(), AllocatedMib(),
                 BytesOfRound(*collector) / job.shards >> 10,
                 1e6 * cpu_s / static_cast<double>(unrolls));
    std::fflush(stdout);
    if (tenth == 1) {
      hosts.front()->Kill();
      hosts.front() = spawn();
    }
    if (tenth == 2) compared = stormy.digests().size();
  }
  collector->Stop();

  SoakLearner calm(job);
  const auto alone = OrThrow(DistributedCollector::Create(job, {.count = 0}));
  while (calm.digests().size() < compared) calm.Learn(*alone);
  if (calm.digests().back() != stormy.digests()[compared - 1])
    return absl::DataLossError("the weights differ from a calm run's");
  absl::PrintF("\nAfter %d rounds, the weights are those of a calm run.\n",
               compared);
  return absl::OkStatus();
}

}  // namespace
}  // namespace tandem::internal

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
int main(int argc, char** argv) {
  tandem::Init(argc, argv);
  const auto number = [&](int position, int fallback) {
    return position < argc ? std::stoi(argv[position]) : fallback;
  };
  const absl::Status status = tandem::internal::Catching([&] {
    return tandem::internal::Soak(number(1, 16), number(2, 600), number(3, 4));
  });
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
