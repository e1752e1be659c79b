#ifndef TANDEM_OBJECTIVES_CORE_ACTOR_CRITIC_TERMS_H_
#define TANDEM_OBJECTIVES_CORE_ACTOR_CRITIC_TERMS_H_

#include <ATen/core/grad_mode.h>

#include <memory>

#include "tandem/objectives/core/per_row.h"
#include "tandem/objectives/core/run_model.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// The scalars that the PPO and IMPALA losses have in common; see ppo_loss.h.
// `live_coef`, if it is defined, replaces `entropy_coef`, which a captured step
// would freeze.
inline TensorDict ActorCriticTerms(const TensorDict& batch,
                                   const at::Tensor& objective,
                                   const at::Tensor& critic,
                                   const ActorCriticOutputs& pass,
                                   const at::Tensor& log_ratio,
                                   double value_coef, double entropy_coef,
                                   const at::Tensor& live_coef) {
  at::Tensor loss = objective.add(critic, value_coef);
  const bool bonus = entropy_coef != 0 || live_coef.defined();
  const at::AutoGradMode only_for_bonus(bonus && at::GradMode::is_enabled());
  at::Tensor entropy;
  for (const std::unique_ptr<Distribution>& distribution : pass.distributions) {
    const at::Tensor own = MeanOfSteps(distribution->Entropy(), batch);
    entropy = entropy.defined() ? entropy.add(own) : own;
  }
  if (live_coef.defined()) {
    loss = loss.sub(entropy.mul(live_coef));
  } else if (bonus) {
    loss = loss.sub(entropy, entropy_coef);
  }
  const at::Tensor shift = log_ratio.detach();
  return {{{"loss", loss},
           {"loss_objective", objective},
           {"loss_critic", critic},
           {"entropy", entropy},
           {"kl_approx", MeanOfSteps(shift.exp().sub(shift).sub(1), batch)}},
          {}};
}

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_CORE_ACTOR_CRITIC_TERMS_H_
