#include "tandem/trainers/update/policy_checks.h"

#include <string>
#include <string_view>
#include <vector>

#include "tandem/modules/core/samplers.h"
#include "tandem/modules/sequential.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/core/holds.h"

namespace tandem {

TensorDict ActorCriticParameters(const AlgorithmInputs& inputs,
                                 std::string_view algorithm) {
  const Model& model = inputs.model;
  const std::string needs = c10::str(
      algorithm,
      R"( needs a model like "actor_critic": a policy that ends with a sampler, and a value module that writes "state_value")");
  RequireOutput(model.value.get(), "state_value", needs);
  RequireOutput(model.policy.get(), internal::kActionLogProb, needs);
  for (const TensorDictModule* leaf : internal::LeavesOf(*model.policy)) {
    if (dynamic_cast<const Exploration*>(leaf) != nullptr)
      throw ArgError(needs);
  }
  RequireLogProbs(*model.policy, inputs.specs);
  const Composite carried = model.policy->state_spec();
  for (const auto& [key, spec] :
       Sequential({model.policy, model.value})->state_spec().Leaves()) {
    if (carried.Has(key)) continue;
    throw ArgError(
        c10::str("actors run only the policy, so the value module cannot have "
                 "the recurrent state ",
                 key, " to itself; share the policy's with SharedActorCritic"));
  }
  return TensorDict()
      .Set("policy", model.policy->Parameters())
      .Set("value", model.value->Parameters());
}

Exploration& RequireExploration(TensorDictModule& policy, std::string_view name,
                                std::string_view needs) {
  auto* explorer =
      dynamic_cast<Exploration*>(internal::LeavesOf(policy).front());
  if (explorer == nullptr || explorer->name() != name)
    throw ArgError(std::string(needs));
  return *explorer;
}

TensorDictModule& RequireOutput(TensorDictModule* module, const Key& output,
                                std::string_view needs) {
  if (module == nullptr || !internal::Has(module->out_keys(), output))
    throw ArgError(std::string(needs));
  return *module;
}

void RequireLogProbs(TensorDictModule& policy, const EnvSpecs& specs) {
  const std::vector<Key> scored = internal::SampledActions(policy);
  for (const TensorDictModule* leaf : internal::LeavesOf(policy)) {
    for (const Key& action : internal::PartsOf(*leaf).actions) {
      if (!specs.action.Has(action) || internal::Has(scored, action)) continue;
      throw ArgError(c10::str("the policy draws ", action,
                              ", but that cannot be trained: a later module "
                              "writes over it, or it leads to a "
                              "last sampler of \"action\", and so counts as a "
                              "latent; give one of them another key"));
    }
  }
}

TensorDict UnsharedParameters(const TensorDictModule& module,
                              const TensorDictModule& other) {
  const TensorDict taken = other.Parameters();
  TensorDict own;
  for (const auto& [key, parameter] : module.Parameters().Leaves()) {
    if (!internal::Holds(taken, parameter)) own.Set(key, parameter);
  }
  return own;
}

}  // namespace tandem
