#ifndef TANDEM_MODULES_TRANSFORM_H_
#define TANDEM_MODULES_TRANSFORM_H_

#include <c10/util/FunctionRef.h>

#include <memory>
#include <utility>
#include <vector>

#include "tandem/modules/context.h"
#include "tandem/specs/env_specs.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Adds up a tensor that each of a job's learners has.
using SumOverLearners = c10::function_ref<at::Tensor(const at::Tensor&)>;

// That sum for a single learner.
inline at::Tensor SingleLearner(const at::Tensor& own) { return own; }

// Changes what passes between an environment and its caller. Every method does
// nothing by default.
//
// Each gets a container of its own, in which it may set and erase entries, and
// returns that or another. It must not write into the tensors, which may be
// shared. Not thread-safe.
class Transform {
 public:
  // Steps the environment inside, and returns its "next".
  using InnerStep = c10::function_ref<TensorDict(const TensorDict&)>;

  virtual ~Transform() = default;

  // The batched specs as the caller sees them. Called once, before any data
  // passes.
  virtual EnvSpecs TransformSpecs(EnvSpecs specs) { return specs; }

  // On the way out of the environment. A key may be absent, as the reward is
  // after a reset.
  virtual TensorDict Forward(TensorDict data, const Context& /*context*/) {
    return data;
  }

  // On the way in: from the caller's actions to the environment's.
  virtual TensorDict Inverse(TensorDict data, const Context& /*context*/) {
    return data;
  }

  // A transform with state overrides the next four. `input` is what the step's
  // caller gave.
  virtual TensorDict Step(const TensorDict& /*input*/, TensorDict next,
                          const Context& context) {
    return Forward(std::move(next), context);
  }

  // Only the rows where `mask` (bool, [batch]) is true start anew; the others
  // are discarded.
  virtual TensorDict Reset(const at::Tensor& /*mask*/, TensorDict observation,
                           const Context& context) {
    return Forward(std::move(observation), context);
  }

  // The state, for the environment's snapshot.
  virtual TensorDict Save() const { return {}; }
  virtual void Load(const TensorDict& /*state*/) {}

  // A whole step. Override it only to step the environment more than once, or
  // to see both ends.
  virtual TensorDict Run(const TensorDict& input, InnerStep inner,
                         const Context& context) {
    return Step(input, inner(Inverse(input.ShallowCopy(), context)), context);
  }

  // What all instances must agree on, such as a mean: its own tensors, not
  // copies. A learner calls Learn with its part of each round, and sends the
  // result to its actors. Every learner must call `sum` alike.
  virtual TensorDict Statistics() const { return {}; }
  virtual void Learn(const TensorDict& /*rollout*/, SumOverLearners /*sum*/) {}
};

using TransformPtr = std::shared_ptr<Transform>;

// Specs and outgoing data pass the transforms first to last, and incoming data
// last to first.
TransformPtr Compose(std::vector<TransformPtr> transforms);

}  // namespace tandem

#endif  // TANDEM_MODULES_TRANSFORM_H_
