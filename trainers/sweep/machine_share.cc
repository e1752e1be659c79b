#include "tandem/trainers/sweep/machine_share.h"

#include <algorithm>

#include "tandem/base/args_bytes.h"
#include "tandem/base/status.h"
#include "tandem/distributed/learner/position.h"
#include "tandem/envs/core/python_options.h"
#include "tandem/trainers/config/settings.h"

namespace tandem::internal {

MachineShare MachineShare::Of(const Args& config, int cores,
                              int64_t memory_bytes) {
  const absl::StatusOr<Settings> read = Catching([&] {
    return absl::StatusOr<Settings>(ReadSettings(WithChanges(config)));
  });
  if (!read.ok()) return {1.0 / cores};
  const Settings& settings = *read;
  const Job& job = settings.job;
  if (!IsAllOnCpu(settings)) return {1, 1};

  const int64_t learners = settings.learners.size;
  const int64_t actors =
      settings.actors.remote_only ? 0 : learners * settings.actors.count;
  const int64_t learning = learners * settings.learner_threads;
  const int64_t collecting =
      std::clamp(actors, learners, job.shards) *
      std::max<int64_t>(job.actor_threads, job.env_workers);
  // Actors that take turns with their learners are not counted: they hold no
  // core while they wait, and share those of all runs when they work.
  const bool overlaps = actors > 0 && LagOf(job) > 0;
  const double busy = overlaps ? static_cast<double>(learning + collecting)
                               : static_cast<double>(learning);

  // Each process is taken to need this much, for libtorch or a simulator.
  constexpr double kProcessBytes = 300e6;
  const int64_t pythons =
      IsPythonEnv(job.env_id)
          ? job.shards * std::max<int64_t>(job.env_workers, 1)
          : 0;
  const double bytes =
      kProcessBytes * static_cast<double>(learners + actors + pythons);
  return {std::min(busy / cores, 1.0),
          std::min(bytes / static_cast<double>(memory_bytes), 1.0)};
}

}  // namespace tandem::internal
