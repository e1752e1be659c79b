// Transform: the interface for changing an environment's observations, rewards,
// actions and specs. The built-in transforms are in envs/transforms/.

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

// An all-reduce: returns the sum of a tensor over all learners of a job.
using SumOverLearners = c10::function_ref<at::Tensor(const at::Tensor&)>;

// The SumOverLearners of a job with one learner.
inline at::Tensor SingleLearner(const at::Tensor& own) { return own; }

// Every method does nothing by default.
//
// Each method gets its own container, in which it may set and erase entries,
// and returns that or another. It must not write into the tensors, which may be
// shared. Not thread-safe.
class Transform {
 public:
  // Steps the environment inside, and returns its "next".
  using InnerStep = c10::function_ref<TensorDict(const TensorDict&)>;

  virtual ~Transform() = default;

  // Returns the batched specs of the transformed environment. Called once,
  // before any data passes.
  virtual EnvSpecs TransformSpecs(EnvSpecs specs) { return specs; }

  // Transforms the environment's output. A key may be absent, as the reward is
  // after a reset.
  virtual TensorDict Forward(TensorDict data, const Context& /*context*/) {
    return data;
  }

  // Transforms the caller's actions into the environment's.
  virtual TensorDict Inverse(TensorDict data, const Context& /*context*/) {
    return data;
  }

  // A stateful transform overrides Step, Reset, Save and Load. `input` is what
  // the caller passed to the environment's Step.
  virtual TensorDict Step(const TensorDict& /*input*/, TensorDict next,
                          const Context& context) {
    return Forward(std::move(next), context);
  }

  // Resets the rows where `mask` (bool, [batch]) is true. The result's other
  // rows are ignored.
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

  // State that all instances share, such as a running mean: the transform's
  // tensors, not copies. Each learner calls Learn with its part of each round,
  // and sends the statistics to its actors. All learners must make the same
  // calls of `sum`.
  virtual TensorDict Statistics() const { return {}; }
  virtual void Learn(const TensorDict& /*rollout*/, SumOverLearners /*sum*/) {}
};

using TransformPtr = std::shared_ptr<Transform>;

// Specs and outgoing data pass the transforms first to last, and incoming data
// last to first.
TransformPtr Compose(std::vector<TransformPtr> transforms);

}  // namespace tandem

#endif  // TANDEM_MODULES_TRANSFORM_H_
