// Exploration wrappers. They perturb a policy's action in ActionMode::kSample,
// and do nothing in kDeterministic. The policy's other outputs, such as a
// log-probability, still describe the unperturbed action.

#ifndef TANDEM_MODULES_EXPLORATION_H_
#define TANDEM_MODULES_EXPLORATION_H_

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/modules/module.h"
#include "tandem/modules/wrapper.h"
#include "tandem/specs/composite.h"

namespace tandem {

struct ExplorationOptions {
  // The action's spec, given as ModuleOptions::spec is. By default the policy's
  // own.
  Composite::Value spec = kNoSpec;
  // If the policy does not write this key, the wrapper perturbs the actions of
  // all its samplers; or without samplers, all leaves of a composite `spec`.
  Key action = "action";
  // For EpsilonGreedy on a Categorical action: a bool input, [*batch,
  // categories], which is true for those that may be chosen.
  std::optional<Key> mask;
  // For EpsilonGreedy: row i of a batch of n explores with epsilon ^ (1 +
  // epsilon_spread * i / (n - 1)), as in Ape-X (Horgan et al., 2018).
  double epsilon_spread = 0;
  // For GaussianNoise: the noise is clipped to lie within this of 0.
  double noise_clip = std::numeric_limits<double>::infinity();
  // For GaussianNoise: sigma and noise_clip are in units in which the spec's
  // bounds, which must be finite, are -1 and 1.
  bool relative_to_bounds = false;
};

// Epsilon or sigma is a buffer, so it reaches actors with the weights.
class Exploration : public ModuleWrapper {
 public:
  using ModuleWrapper::ModuleWrapper;

  // The keys of the actions that it perturbs.
  const std::vector<Key>& actions() const {
    return internal::PartsOf(*this).actions;
  }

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

// Adds Gaussian noise with the standard deviation `sigma`, and projects the sum
// into the spec. The buffer is "sigma".
std::shared_ptr<Exploration> GaussianNoise(
    const ModulePtr& policy, double sigma,
    const ExplorationOptions& options = {});

}  // namespace tandem

#endif  // TANDEM_MODULES_EXPLORATION_H_
