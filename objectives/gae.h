#ifndef TANDEM_OBJECTIVES_GAE_H_
#define TANDEM_OBJECTIVES_GAE_H_

#include "tandem/modules/module.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

struct GaeOptions {
  double gamma = 0.99;
  double lambda = 0.95;
};

// Generalised advantage estimation on a rollout, whose last batch dim is time.
// Runs `value` on each step and on its "next", and writes "advantage" and
// "value_target", without gradients. A recurrent `value` goes on to each "next"
// from the state that it has just reached.
//
// A step that is terminated has no future. One that is truncated, or is the
// rollout's last, bootstraps from its own "next". Nothing is carried back
// across a step that is done.
void Gae(TensorDictModule& value, TensorDict& rollout,
         const GaeOptions& options = {},
         const Context& context = {.time = TimeMode::kSequence});

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_GAE_H_
