// Value estimators: TD(0), n-step returns, TD(lambda), GAE and V-trace.
//
// Each takes a rollout whose last batch dim is time, and runs `value` on each
// step and on its "next". It writes "state_value", "value_target" and
// "advantage", each [*batch, 1] and without a gradient. A recurrent `value`
// evaluates each "next" from the state that it reached at that step. It runs in
// chunks, and skips a "next" that equals the following step.
//
// A terminated step does not bootstrap. A truncated step, and the rollout's
// last, bootstrap from their own "next". No return crosses a step that is done.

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

// The target is the discounted sum of `steps` rewards, plus the discounted
// value after them. The sum stops early at the end of the episode or of the
// rollout.
void NStep(TensorDictModule& value, TensorDict& rollout,
           const NStepOptions& options = {},
           const Context& context = kThroughTime);

// Turns a rollout into n-step transitions for a replay buffer. In the new
// container, "next" is that of the nth step, with the discounted sum of the n
// rewards, and "steps_to_next_obs" is n.
TensorDict NStepTransitions(const TensorDict& rollout,
                            const NStepOptions& options = {});

struct LambdaOptions {
  double gamma = 0.99;
  double lambda = 0.95;
  ObjectiveKeys keys;
};

// The target is the lambda-return, and the advantage is the target minus the
// value.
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
  // The clip of the importance ratios: max_rho in the TD errors and the
  // advantage, and max_c in the trace.
  double max_rho = 1;
  double max_c = 1;
  ObjectiveKeys keys;
};

// V-trace (Espeholt et al., 2018), for steps from an older policy, whose
// log-probabilities are "action_log_prob". The advantage is the policy
// gradient's, and includes the importance ratio.
void VTrace(TensorDictModule& policy, TensorDictModule& value,
            TensorDict& rollout, const VTraceOptions& options = {},
            const Context& context = kThroughTime);

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_VALUE_ESTIMATORS_H_
