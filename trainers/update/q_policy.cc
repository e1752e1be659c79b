#include "tandem/trainers/update/q_policy.h"

#include <string>
#include <string_view>

#include "tandem/objectives/core/run_model.h"
#include "tandem/specs/step_keys.h"
#include "tandem/trainers/update/policy_checks.h"

namespace tandem {
namespace {

Exploration& GreedyExplorerOf(TensorDictModule& policy,
                              std::string_view algorithm) {
  const std::string needs = c10::str(
      algorithm,
      R"( needs a model like "q_network": EpsilonGreedy round a policy that ends with GreedyAction)");
  Exploration& explorer = RequireExploration(policy, "EpsilonGreedy", needs);
  RequireOutput(&explorer, "action_value", needs);
  return explorer;
}

}  // namespace

QPolicy::QPolicy(const AlgorithmInputs& inputs, std::string_view algorithm,
                 const Args& section, const EpsilonDefaults& defaults)
    : policy_(inputs.model.policy),
      explorer_(GreedyExplorerOf(*policy_, algorithm)),
      epsilon_{
          .start = section.Get("epsilon_start", defaults.start,
                               {.min = 0, .max = 1}),
          .decay = Decay::kLinear,
          .horizon = section.Get("epsilon_frames", defaults.frames, {.min = 1}),
          .end =
              section.Get("epsilon_end", defaults.end, {.min = 0, .max = 1})} {
  for (const auto& [action, mask] : inputs.specs.action_masks) {
    if (internal::Has(explorer_.in_keys(), mask)) mask_ = mask;
  }
}

TensorDict QPolicy::Successors(const TensorDict& batch) const {
  return internal::SuccessorsOf(batch, mask_);
}

double QPolicy::UpdateEpsilon(int64_t frames, bool uniform) {
  const double epsilon = uniform ? 1 : epsilon_.At(frames);
  explorer_.SetAmount(epsilon);
  // As the buffer has it, which may be on a device.
  return static_cast<float>(epsilon);
}

}  // namespace tandem
