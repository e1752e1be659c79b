// Wrappers that disturb a policy's action when the context asks for sampled
// actions, and leave it alone when it asks for deterministic ones. The policy's
// other outputs, such as a log-probability, still describe its own choice.

#ifndef TANDEM_MODULES_EXPLORATION_H_
#define TANDEM_MODULES_EXPLORATION_H_

#include <memory>
#include <optional>

#include "tandem/modules/module.h"
#include "tandem/modules/wrapper.h"
#include "tandem/specs/composite.h"

namespace tandem {

struct ExplorationOptions {
  // Of the action, as ModuleOptions::spec. By default the policy's own.
  Composite::Value spec = kNoSpec;
  // If the policy does not write it, all the actions of its samplers.
  Key action = "action";
  // For EpsilonGreedy on a Categorical action: a bool input, [*batch,
  // categories], which is true for those that may be chosen.
  std::optional<Key> mask;
};

// How much it explores is a buffer, so it reaches actors with the weights.
class Exploration : public ModuleWrapper {
 public:
  using ModuleWrapper::ModuleWrapper;

  // Epsilon, or sigma.
  virtual double amount() const = 0;
  virtual void SetAmount(double amount) = 0;

  // Throws, since the action no longer follows the policy's distribution.
  std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const Context& context) final;
};

// With the probability `epsilon`, replaces the action of each batch element by
// a draw from its spec. The buffer is "epsilon".
std::shared_ptr<Exploration> EpsilonGreedy(
    const ModulePtr& policy, double epsilon,
    const ExplorationOptions& options = {});

// Adds normal noise with the standard deviation `sigma`, and projects the sum
// into the spec. The buffer is "sigma".
std::shared_ptr<Exploration> GaussianNoise(
    const ModulePtr& policy, double sigma,
    const ExplorationOptions& options = {});

}  // namespace tandem

#endif  // TANDEM_MODULES_EXPLORATION_H_
