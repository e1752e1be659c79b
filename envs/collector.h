// Collecting rollouts in the calling thread. Rollout does it once:
//
//   TensorDict data = Rollout(env, policy, {.steps = 100, .seed = 0});
//
// A Collector does it repeatedly, into buffers that it allocates once. For
// actor processes, see distributed/distributed_collector.h.

#ifndef TANDEM_ENVS_COLLECTOR_H_
#define TANDEM_ENVS_COLLECTOR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/base/rng.h"
#include "tandem/envs/env.h"
#include "tandem/modules/module.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

class Collector;

namespace internal {

class Collection;
class DeviceSteps;
class InfoTracker;

// What it does outside the fast paths.
const std::vector<GeneralPath>& GeneralPathsOf(const Collector& collector);

}  // namespace internal

struct CollectorOptions {
  int64_t steps = 1;  // In each call to Collect.
  ActionMode actions = ActionMode::kSample;
  // Called before each step. It may throw to abandon the collection.
  std::function<void()> before_step;
  // Internal: receives the environment's info, and must outlive the collector.
  internal::InfoTracker* info = nullptr;
  // Runs a policy that is on a GPU as a captured graph. The environment may
  // then be on the CPU. docs/devices.md has the requirements for both.
  bool device_inference = false;
};

// Runs a policy in an environment, in this thread, resetting rows as their
// episodes end. Buffers are allocated and keys resolved once; policy and
// environment then write straight into them. Not thread-safe.
class Collector {
 public:
  // `env` must outlive the collector. A null policy samples actions from their
  // specs. The constructor calls the policy on dummy inputs, to find its
  // outputs.
  Collector(Env& env, ModulePtr policy, CollectorOptions options);

  // Returns the next steps, with the batch size [environments, steps]. They
  // depend only on the state that Save returns, the policy's weights and `rng`,
  // so pass a different stream each time.
  //
  // The result is a view of buffers that the next call overwrites: Clone it to
  // keep it. After an exception, the next call starts new episodes.
  TensorDict Collect(const Rng& rng);

  // A container with the keys, shapes and dtypes that Collect returns, and
  // unspecified values.
  TensorDict Layout() const { return result_.ShallowCopy(); }

  // Makes the next Collect start new episodes in all rows, as the first one
  // does.
  void Restart() { started_ = false; }

  // The state between two calls to Collect, or nothing if the environment has
  // no snapshots.
  std::optional<TensorDict> Save() const;
  void Load(const TensorDict& snapshot);

 private:
  friend class internal::Collection;
  friend const std::vector<internal::GeneralPath>& internal::GeneralPathsOf(
      const Collector& collector);

  Env& env_;
  ModulePtr policy_;
  CollectorOptions options_;
  bool started_ = false;

  // The buffers are [steps + 1, environments], so that each step is contiguous.
  // The extra step holds the observation that the next call starts from.
  TensorDict result_;
  TensorDict first_observation_;
  TensorDict last_observation_;
  // The policy runs in one of these two.
  internal::StepFunction act_;
  std::shared_ptr<internal::DeviceSteps> on_device_;
  internal::BoundEnv bound_env_;
  std::vector<internal::GeneralPath> general_;
  // From "next" at t to the root at t + 1.
  std::vector<std::function<void(int64_t)>> carries_;
};

struct RolloutOptions {
  int64_t steps = 1;
  uint64_t seed = 0;
  ActionMode actions = ActionMode::kSample;
};

// Resets `env` and collects once, into new contiguous tensors of batch size
// [environments, steps].
TensorDict Rollout(Env& env, ModulePtr policy, const RolloutOptions& options);

inline TensorDict Rollout(const std::unique_ptr<Env>& env, ModulePtr policy,
                          const RolloutOptions& options) {
  return Rollout(*env, std::move(policy), options);
}

}  // namespace tandem

#endif  // TANDEM_ENVS_COLLECTOR_H_
