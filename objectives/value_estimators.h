// Each estimator takes a rollout, whose last batch dim is time, and runs
// `value` on each step and on its "next". It writes "state_value",
// "value_target" and "advantage", each [*batch, 1] and without a gradient. A
// recurrent `value` goes on to each "next" from the state that it has just
// reached. It runs on a chunk of the rollout at a time, and not on a "next"
// that is the following step again.
//
// A step that is terminated has no future. One that is truncated, or is the
// rollout's last, bootstraps from its own "next". Nothing is carried back
// across a step that is done.

#ifndef TANDEM_OBJECTIVES_VALUE_ESTIMATORS_H_
#define TANDEM_OBJECTIVES_VALUE_ESTIMATORS_H_

#include <cstdint>

#include "tandem/modules/module.h"
#include "tandem/objectives/keys.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

inline constexpr Context kThroughTime = {.time = TimeMode::kSequence,
                                         .worker_streams = {}};

struct Td0Options {
  double gamma = 0.99;
  ObjectiveKeys keys;
};

// The target is the reward plus the discounted next value.
void Td0(TensorDictModule& value, TensorDict& rollout,
         const Td0Options& options = {}, const Context& context = kThroughTime);

struct NStepOptions {
  double gamma = 0.99;
  int64_t steps = 3;
  ObjectiveKeys keys;
};

// Likewise after `steps` rewards, or as many as episode and rollout have left.
void NStep(TensorDictModule& value, TensorDict& rollout,
           const NStepOptions& options = {},
           const Context& context = kThroughTime);

// Such steps as transitions, for a replay buffer: a new container in which
// "next" is that of the last of them, but with their discounted sum of rewards.
// "steps_to_next_obs" says how many they are.
TensorDict NStepTransitions(const TensorDict& rollout,
                            const NStepOptions& options = {});

struct LambdaOptions {
  double gamma = 0.99;
  double lambda = 0.95;
  ObjectiveKeys keys;
};

// The lambda-return is the target, and the advantage is that less the value.
void TdLambda(TensorDictModule& value, TensorDict& rollout,
              const LambdaOptions& options = {},
              const Context& context = kThroughTime);

// Generalised advantage estimation (Schulman et al., 2016). It equals TdLambda
// wherever a step's "next" is the following step.
void Gae(TensorDictModule& value, TensorDict& rollout,
         const LambdaOptions& options = {},
         const Context& context = kThroughTime);

struct VTraceOptions {
  double gamma = 0.99;
  double lambda = 1;
  // Where the probability ratios are clipped: in each TD error and in the
  // advantage, and in the trace.
  double max_rho = 1;
  double max_c = 1;
  ObjectiveKeys keys;
};

// For steps that an older policy took, with its "action_log_prob" (Espeholt et
// al., 2018). The advantage is that of the policy gradient, ratio included.
void VTrace(TensorDictModule& policy, TensorDictModule& value,
            TensorDict& rollout, const VTraceOptions& options = {},
            const Context& context = kThroughTime);

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_VALUE_ESTIMATORS_H_
