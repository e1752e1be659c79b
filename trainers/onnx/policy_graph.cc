#include "tandem/trainers/onnx/policy_graph.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "nlohmann/json.hpp"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/export/export_check.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/modules/core/module_tensors.h"
#include "tandem/specs/step_keys.h"
#include "tandem/trainers/onnx/translator.h"

namespace tandem::internal::onnx {
namespace {

// Of the names and the meaning of inputs and outputs.
constexpr const char* kInterfaceVersion = "1";

// What Gymnasium's discrete spaces add to Tandem's indices, in this part of the
// spaces.
std::vector<TensorDict::Leaf> StartsOfSpaces(const std::string& spaces,
                                             const char* part) {
  std::vector<TensorDict::Leaf> starts;
  if (spaces.empty()) return starts;
  const nlohmann::json all = nlohmann::json::parse(spaces);
  for (const nlohmann::json& leaf : all.at(part)) {
    if (leaf.value("start", nlohmann::json(0)) == 0) continue;
    std::vector<int64_t> numbers;
    const std::function<void(const nlohmann::json&)> add =
        [&](const nlohmann::json& own) {
          own.is_array() ? void(std::ranges::for_each(own, add))
                         : numbers.push_back(own);
        };
    add(leaf["start"]);
    starts.emplace_back(
        Key(leaf.at("key").get<std::vector<std::string>>()),
        at::tensor(numbers).view(leaf.at("shape").get<std::vector<int64_t>>()));
  }
  return starts;
}

// ExportedPolicy::Act as a pure function of the observation and a state, which
// is all zeros at the start of an episode.
class PureStep {
 public:
  PureStep(const Export& exported, TensorDictModule& policy, int64_t rows)
      : spaces_(exported.env_spaces),
        policy_(policy),
        specs_(Batched(exported.specs, rows)),
        transforms_(MakeTransforms(exported.transforms)),
        outer_(transforms_->TransformSpecs(specs_)) {
    if (exported.weights.Contains("transforms")) {
      transforms_->Statistics().UpdateInPlace(
          exported.weights.GetNested("transforms"));
    }
  }

  TensorDict RandomObservation(Rng& rng) const {
    return specs_.observation.Rand(rng);
  }

  TensorDict FirstState() const {
    TensorDict state = TensorDict()
                           .Set("started", specs_.done["done"].Zero())
                           .Set("transforms", transforms_->Save().Clone());
    for (const auto& [key, spec] : policy_.state_spec().Leaves())
      state.Set(key, spec.Zero(specs_.done.shape()));
    return state;
  }

  // Gives the actions, and the next state.
  std::pair<TensorDict, TensorDict> Run(TensorDict observation,
                                        const TensorDict& state) const {
    Rng rng(0);
    const Context context = {.rng = &rng,
                             .actions = ActionMode::kDeterministic};
    for (const auto& [key, start] : StartsOfSpaces(spaces_, "observation"))
      observation.Set(key, observation[key].sub(start));
    const at::Tensor is_init = state["started"].logical_not();
    const at::Tensor starting = is_init.flatten();

    transforms_->Load(state.GetNested("transforms"));
    const TensorDict stepped =
        transforms_->Step(ZeroRoot(outer_).Update(outer_.action.Zero()),
                          ZeroNext(specs_).Update(observation), context);
    const TensorDict fresh =
        transforms_->Reset(starting, observation.ShallowCopy(), context);
    TensorDict data = outer_.done.Zero();
    for (const auto& [key, spec] : outer_.observation.Leaves())
      data.Set(key, WhereRows(starting, fresh[key], stepped[key]));
    data.Set(kIsInit, is_init);
    const std::vector<Key> memories = KeysOf({policy_.state_spec()});
    for (const Key& key : memories) data.Set(key, state[key]);
    data = policy_.Forward(data, context);

    TensorDict next = TensorDict()
                          .Set("started", at::ones_like(is_init))
                          .Set("transforms", transforms_->Save());
    for (const Key& key : memories) next.Set(key, data[Next(key)]);
    TensorDict actions =
        transforms_->Inverse(data, context).Select(KeysOf({specs_.action}));
    for (const auto& [key, spec] : specs_.action.Leaves()) {
      if (!spec.is_discrete()) actions.Set(key, spec.Project(actions[key]));
    }
    for (const auto& [key, start] : StartsOfSpaces(spaces_, "action"))
      actions.Set(key, actions[key].add(start));
    return {actions, next};
  }

 private:
  std::string spaces_;
  TensorDictModule& policy_;
  EnvSpecs specs_;
  TransformPtr transforms_;
  EnvSpecs outer_;
};

Graph Traced(const Export& exported, TensorDictModule& policy, int64_t rows) {
  const PureStep step(exported, policy, rows);
  Rng rng(rows);
  const ScopedSeed seed(rng);
  const TensorDict observation = step.RandomObservation(rng);
  const TensorDict state = step.FirstState();
  const TensorDict before = state.Clone();
  std::optional<Recording> recording(std::in_place);
  const auto [actions, next] = step.Run(observation.ShallowCopy(), state);
  const std::vector<Call> calls = recording->Take();
  recording.reset();

  Graph graph;
  Translator translator(graph, rows);
  std::vector<std::pair<Key, Value>> unused;
  for (const auto& [key, part] : observation.Leaves())
    translator.AddInput(key.ToString(), part);
  for (const auto& [key, part] : state.Leaves()) {
    if (part.dim() > 0 && part.size(0) == rows) {
      unused.emplace_back(key,
                          translator.AddInput("state/" + key.ToString(), part));
    } else if (!before[key].equal(next[key])) {
      throw ArgError(c10::str("the state ", key,
                              " changes, but has no row for each environment"));
    }
  }
  translator.Translate(calls);
  for (const auto& [key, action] : actions.Leaves())
    graph.Output(key.ToString(), translator.WithRows(action), action);
  // The next value of one part of the state may need another part.
  while (std::erase_if(unused, [&](const std::pair<Key, Value>& part) {
           if (!graph.Needs(part.second)) return false;
           graph.Output("next_state/" + part.first.ToString(),
                        translator.WithRows(next[part.first]),
                        next[part.first]);
           return true;
         }) > 0) {
  }
  return graph;
}

}  // namespace

std::string PolicyAsOnnx(const Export& exported, TensorDictModule& policy) {
  const at::NoGradGuard no_grad;
  const ScopedEvaluation evaluation(policy);
  try {
    if (const std::optional<std::string> reason = WhyInputsDiffer(
            exported, policy.in_keys(), Driver::kObservationsAlone))
      throw ArgError(*reason);
    // A graph that is the same for other data in another number of rows has
    // taken neither for a constant.
    const Graph graph = Traced(exported, policy, 2);
    if (const std::optional<std::string> origin =
            graph.FirstDifference(Traced(exported, policy, 3))) {
      throw ArgError(
          *origin +
          " gets a value that does not come from its inputs by operators "
          "alone, or that depends on the size of the batch");
    }
    return graph.ToModel({{"tandem.interface_version", kInterfaceVersion},
                          {"tandem.env_id", exported.env_id}});
  } catch (const ArgError& error) {
    throw ArgError(std::string("cannot export the policy to ONNX: ") +
                   error.what());
  }
}

}  // namespace tandem::internal::onnx
