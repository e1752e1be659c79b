#include "tandem/python/extension/models.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tandem/base/interpreter.h"
#include "tandem/modules/exploration.h"
#include "tandem/modules/models/actions.h"
#include "tandem/modules/models/combinations.h"
#include "tandem/modules/models/model_options.h"
#include "tandem/modules/policies.h"
#include "tandem/objectives/core/run_model.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/python/extension/bindings.h"
#include "tandem/python/extension/calls.h"
#include "tandem/python/extension/python_module.h"

namespace tandem::internal::python {
namespace {

using Handles = std::vector<std::pair<std::string, ModuleHandle>>;
using Shape = std::vector<int64_t>;

NamedParts PartsFrom(const Handles& handles) {
  NamedParts parts;
  for (const auto& [name, handle] : handles)
    parts.emplace_back(name, handle.module);
  return parts;
}

Handles ToHandles(const NamedParts& parts) {
  Handles handles;
  for (const auto& [name, module] : parts) {
    if (module != nullptr) handles.emplace_back(name, ModuleHandle{module});
  }
  return handles;
}

nb::tuple ToHead(const Acting& acting) {
  return nb::make_tuple(ToTuple(acting.key), acting.outputs,
                        ToHandles(acting.parts));
}

// With two batch dims or more, the last is time.
Context ContextFor(const Shape& batch) {
  return {.time = batch.size() > 1 ? TimeMode::kSequence : TimeMode::kStep};
}

nb::dict ForwardOf(const ModuleHandle& handle, nb::handle data,
                   const Shape& batch, bool deterministic) {
  Context context = ContextFor(batch);
  if (deterministic) context.actions = ActionMode::kDeterministic;
  return ToDict(handle.module->ForwardInto(FromDict(data, batch),
                                           TensorDict(batch), context));
}

nb::dict ScoresOf(nb::handle pair, nb::handle data, const Shape& batch) {
  const Model model = ModelFrom(pair);
  const ActorCriticOutputs pass =
      RunActorCritic(*model.policy, *model.value, FromDict(data, batch),
                     "action", ContextFor(batch));
  at::Tensor entropy = pass.log_prob.new_zeros(batch);
  for (const auto& distribution : pass.distributions)
    entropy = entropy.add(distribution->Entropy().reshape(batch));
  return ToDict({{{"action_log_prob", pass.log_prob},
                  {"entropy", entropy},
                  {"state_value", pass.data["state_value"]}},
                 batch});
}

nb::dict GaeOf(const ModuleHandle& value, nb::handle data, const Shape& batch,
               double gamma, double lambda) {
  TensorDict rollout = FromDict(data, batch);
  Gae(*value.module, rollout, {.gamma = gamma, .lambda = lambda});
  return ToDict(rollout.Select({"advantage", "value_target", "state_value"}));
}

// What python/tandem/_assembly.py puts round the user's modules.
void BindHeads(nb::module_& module) {
  module
      .def("wrap",
           [](nb::handle part, const EnvSpecs& specs) {
             return ModuleHandle{ModuleOfPart(part, specs)};
           })
      .def("named",
           [](const Handles& parts) {
             return ModuleHandle{Named(PartsFrom(parts))};
           })
      .def("concatenate",
           [](nb::handle keys, nb::handle all) {
             return ModuleHandle{Concatenate(KeysFrom(keys), KeyFrom(all))};
           })
      .def("sample_categorical",
           [](nb::handle logits, nb::handle action) {
             return ModuleHandle{
                 SampleCategorical(KeyFrom(logits), KeyFrom(action))};
           })
      .def("stochastic_head",
           [](const EnvSpecs& specs, const Args& options) {
             const double scale =
                 options.Get("initial_scale", 1.0, {.min = 1e-6, .max = 1e6});
             return ToHead(StochasticActions(ActionLeaves(specs), scale,
                                             /*normalized=*/true));
           })
      .def("squashed_head",
           [](const EnvSpecs& specs) { return ToHead(SquashedActions(specs)); })
      .def("deterministic_head",
           [](const EnvSpecs& specs) {
             return ToHead(DeterministicActions(specs));
           })
      .def("with_noise",
           [](const ModuleHandle& actor, const EnvSpecs& specs) {
             return ModuleHandle{NoisyPolicy(actor.module, specs)};
           })
      .def("with_warm_up",
           [](const ModuleHandle& policy) {
             return ModuleHandle{EpsilonGreedy(policy.module, 0)};
           })
      .def("count_combinations",
           [](const EnvSpecs& specs) { return CombinationsOf(specs).count; })
      .def("greedy_policy",
           [](const Handles& values, const EnvSpecs& specs, const Args& options,
              bool recurrent) {
             return ModuleHandle{
                 GreedyPolicy(PartsFrom(values), CombinationsOf(specs),
                              ReadEpsilonSpread(options, recurrent))};
           })
      .def("action_inputs", [](const EnvSpecs& specs) {
        const ActionInputs inputs = ActionsAsInputs(specs, /*normalized=*/true);
        return nb::make_tuple(ToTuples(inputs.keys), ToHandles(inputs.parts));
      });
}

}  // namespace

nb::object ToPair(const Model& model) {
  return nb::make_tuple(ModuleHandle{model.policy},
                        model.value == nullptr
                            ? std::nullopt
                            : std::optional(ModuleHandle{model.value}));
}

Model ModelFrom(nb::handle pair) {
  const auto [policy, value] =
      nb::cast<std::pair<ModuleHandle, std::optional<ModuleHandle>>>(pair);
  return {policy.module, value.value_or(ModuleHandle()).module};
}

void BindModels(nb::module_& module) {
  nb::class_<ModuleHandle>(module, "Module")
      .def("forward", ForwardOf)
      .def("parameters",
           [](const ModuleHandle& handle) {
             nb::list all;
             for (const auto& [key, tensor] :
                  handle.module->Parameters().Leaves())
               all.append(tensor);
             return all;
           })
      .def("parts",
           [](const ModuleHandle& handle) { return PartsIn(*handle.module); })
      .def("to", [](const ModuleHandle& handle, const std::string& device) {
        handle.module->To(at::Device(device));
      });
  module.def("scores", ScoresOf).def("gae", GaeOf);
  BindHeads(module);
  RegisterModel(kPythonPrefix, [](const EnvSpecs& specs, const Args& args) {
    return InPython([&] {
      return ModelFrom(Imported("tandem._assembly", "build")(specs, args));
    });
  });
}

}  // namespace tandem::internal::python
