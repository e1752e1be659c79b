// The model "mlp": separate perceptrons for policy and value, on a vector
// observation.

#include <cmath>
#include <vector>

#include "tandem/modules/mlp.h"
#include "tandem/modules/model.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"

namespace tandem {
namespace {

constexpr int64_t kMaxWidth = 16384;
constexpr size_t kMaxHiddenLayers = 64;

// A first policy that is nearly uniform explores best.
constexpr double kPolicyGain = 0.01;

bool IsVector(const Composite& specs, const Key& key) {
  const auto leaves = specs.Leaves();
  return std::ranges::any_of(leaves, [&](const auto& leaf) {
    return leaf.first == key && leaf.second.dtype() == at::kFloat &&
           leaf.second.shape().size() == 2;
  });
}

bool IsIndex(const Spec& spec) {
  return spec.kind() == Spec::Kind::kCategorical && spec.dtype() == at::kLong &&
         spec.shape().size() == 1;
}

void CheckServes(const EnvSpecs& specs) {
  if (!IsVector(specs.observation, "observation")) {
    throw ArgError(c10::str(
        R"(the model "mlp" needs a float32 vector "observation", but the environment has )",
        specs.observation));
  }
  const auto actions = specs.action.Leaves();
  if (actions.size() != 1 || actions[0].first != Key("action") ||
      !(IsIndex(actions[0].second) || IsVector(specs.action, "action"))) {
    throw ArgError(c10::str(
        R"(the model "mlp" needs one "action", a category or a float32 vector, but the environment has )",
        specs.action));
  }
}

Model MakeMlpModel(const EnvSpecs& specs, const Args& args) {
  const std::vector<int64_t> hidden =
      args.GetList("hidden", {64, 64}, {.min = 1, .max = kMaxWidth});
  if (hidden.size() > kMaxHiddenLayers) {
    args.Refuse("hidden",
                c10::str("may list at most ", kMaxHiddenLayers, " layers"));
  }
  const Activation activation =
      args.Choose("activation", {"tanh", "relu"}, "tanh") == "tanh"
          ? Activation::kTanh
          : Activation::kRelu;
  const double initial_scale =
      args.Get("initial_scale", 1.0, {.min = 1e-6, .max = 1e6});
  CheckServes(specs);

  const auto network = [&](int64_t outputs, double gain, const Key& out_key) {
    const int64_t inputs = specs.observation["observation"].shape().back();
    return Wrap(Mlp(inputs, hidden, outputs,
                    {.activation = activation, .orthogonal_gain = gain}),
                {"observation"}, {out_key});
  };
  const Spec action = specs.action["action"];
  Model model;
  if (IsIndex(action)) {
    model.policy =
        Sequential({network(action.categories(), kPolicyGain, "logits"),
                    SampleCategorical("logits", "action")});
  } else {
    const int64_t size = action.shape().back();
    model.policy =
        Sequential({network(size, kPolicyGain, "loc"),
                    LearnedScale(size, "loc", "scale", initial_scale),
                    SampleNormal("loc", "scale", "action")});
  }
  model.value = network(1, 1, "state_value");
  return model;
}

TANDEM_REGISTER_MODEL("mlp", MakeMlpModel);

}  // namespace
}  // namespace tandem
