#include "tandem/objectives/impala_loss.h"

#include <ATen/ops/mse_loss.h>

#include "tandem/objectives/core/actor_critic_terms.h"
#include "tandem/objectives/core/per_row.h"
#include "tandem/objectives/core/run_model.h"
#include "tandem/objectives/core/traces.h"
#include "tandem/objectives/core/value_pass.h"
#include "tandem/tensordict/key_ops.h"

namespace tandem {

TensorDict ImpalaLoss(TensorDictModule& policy, TensorDictModule& value,
                      const TensorDict& rollout,
                      const ImpalaLossOptions& options,
                      const Context& context) {
  return Exclude(internal::ImpalaLossWithTargets(policy, value, rollout,
                                                 options, context, {}),
                 {"value_target", "value_error"});
}

TensorDict internal::ImpalaLossWithTargets(TensorDictModule& policy,
                                           TensorDictModule& value,
                                           const TensorDict& rollout,
                                           const ImpalaLossOptions& options,
                                           const Context& context,
                                           const at::Tensor& entropy_coef) {
  const ObjectiveKeys& keys = options.vtrace.keys;
  internal::CheckHasTime(rollout);
  const internal::ActorCriticOutputs pass =
      internal::RunActorCritic(policy, value, rollout, keys.action, context);
  const at::Tensor values = internal::OnePerRow(pass.data, keys.state_value);
  const at::Tensor log_ratio =
      internal::ZeroPadding(pass.log_prob.detach().sub(internal::OnePerRow(
                                rollout, keys.action_log_prob)),
                            rollout);

  const auto [targets, traced] =
      internal::RunVTrace(rollout, pass.data,
                          internal::ValuePass(value, keys.state_value)
                              .Next(rollout, pass.data, context),
                          log_ratio, options.vtrace);

  return internal::ActorCriticTerms(
             rollout,
             internal::MeanOfSteps(
                 pass.log_prob.mul(traced.advantage.to(values.options())),
                 rollout)
                 .neg(),
             internal::MeanOfSteps(
                 at::mse_loss(values, targets.to(values.options()),
                              at::Reduction::None),
                 rollout),
             pass, log_ratio, options.value_coef, options.entropy_coef,
             entropy_coef)
      .Set("value_target", targets)
      .Set("value_error", traced.correction);
}

}  // namespace tandem
