// The models that fit themselves to an environment's specs. Checkpoints and
// exports hold their weights by key, so the names and shapes in docs/models.md
// must stay as they are.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/exploration.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/model.h"
#include "tandem/modules/models/concatenate.h"
#include "tandem/modules/models/encoder.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/q_values.h"
#include "tandem/modules/recurrent.h"
#include "tandem/modules/wrap.h"
#include "tandem/specs/spec_ops.h"

namespace tandem::internal {
namespace {

constexpr Args::Range kWidth = {.min = 1, .max = 16384};
constexpr size_t kMaxHiddenLayers = 64;
// A first policy that is nearly uniform explores best.
constexpr double kPolicyGain = 0.01;

// The perceptrons at the end of a model.
class Heads {
 public:
  Heads(const Args& args, const Encoder& encoder, int64_t width,
        const char* activation)
      // A ConvNet ends with a dense layer of its own.
      : hidden_(args.GetIntegers("hidden",
                                 encoder.is_one_image()
                                     ? std::vector<int64_t>()
                                     : std::vector{width, width},
                                 kWidth)),
        activation_(args.Choose("activation", {"tanh", "relu"}, activation) ==
                            "tanh"
                        ? Activation::kTanh
                        : Activation::kRelu) {
    if (hidden_.size() > kMaxHiddenLayers) {
      args.Refuse("hidden",
                  c10::str("may list at most ", kMaxHiddenLayers, " layers"));
    }
  }

  ModulePtr Make(const Key& in_key, int64_t inputs, const Key& out_key,
                 int64_t outputs,
                 std::optional<double> gain = std::nullopt) const {
    return Wrap(Mlp(inputs, hidden_, outputs,
                    {.activation = activation_, .orthogonal_gain = gain}),
                {in_key}, {out_key});
  }

 private:
  std::vector<int64_t> hidden_;
  Activation activation_;
};

bool IsIndex(const Spec& action) {
  return action.kind() == Spec::Kind::kCategorical &&
         action.dtype() == at::kLong && action.shape().empty();
}

bool IsIndices(const Spec& action) {
  return (action.kind() == Spec::Kind::kCategorical ||
          action.kind() == Spec::Kind::kMultiCategorical) &&
         action.dtype() == at::kLong && action.shape().size() == 1;
}

bool IsBoundedVector(const Spec& action) {
  const auto has_room = [](const at::Tensor& width) {
    return width.isfinite().logical_and(width.gt(0)).all().item<bool>();
  };
  return IsVector(action) && has_room(action.high().sub(action.low()));
}

// That of one environment.
Spec ActionOf(const EnvSpecs& specs, bool (*serves)(const Spec&),
              const char* complaint) {
  const auto leaves = specs.action.Leaves();
  if (leaves.size() == 1 && leaves[0].first == Key("action")) {
    Spec action = Index(leaves[0].second, {0});
    if (serves(action)) return action;
  }
  throw ArgError(
      c10::str(complaint, ", but the environment has ", specs.action));
}

std::optional<Key> MaskOf(const EnvSpecs& specs) {
  if (specs.action_masks.empty()) return std::nullopt;
  return specs.action_masks.front().second;
}

std::string ReadRecurrent(const Args& args) {
  return args.Choose("recurrent", {"none", "gru", "lstm"}, "none");
}

void RefuseRecurrent(const Args& args) {
  if (ReadRecurrent(args) != "none") {
    args.Refuse("recurrent",
                "must be none for a model that learns from single replayed "
                "steps; ppo and impala train recurrent ones");
  }
}

// From the features to the action.
std::vector<std::pair<std::string, ModulePtr>> ActorFor(const EnvSpecs& specs,
                                                        const Args& args,
                                                        const Heads& heads,
                                                        const Key& in_key,
                                                        int64_t inputs) {
  const double initial_scale =
      args.Get("initial_scale", 1.0, {.min = 1e-6, .max = 1e6});
  const Spec action = ActionOf(
      specs,
      [](const Spec& spec) {
        return IsIndex(spec) || IsIndices(spec) || IsVector(spec);
      },
      R"(the model "actor_critic" needs one "action": a category, a vector of them, or a float32 vector)");
  const auto head = [&](const Key& out_key, int64_t outputs) {
    return heads.Make(in_key, inputs, out_key, outputs, kPolicyGain);
  };
  if (IsIndex(action)) {
    return {{"head", head("logits", action.categories())},
            {"sampler",
             SampleCategorical("logits", "action", {.mask = MaskOf(specs)})}};
  }
  const int64_t size = action.shape()[0];
  if (IsVector(action)) {
    return {{"head", head("loc", size)},
            {"scale", LearnedScale(size, "loc", "scale", initial_scale)},
            {"sampler", SampleNormal("loc", "scale", "action")}};
  }
  const at::Tensor counts = action.high().cpu().add(1);
  const std::vector<int64_t> categories(
      counts.const_data_ptr<int64_t>(),
      counts.const_data_ptr<int64_t>() + size);
  return {{"head", head("logits", counts.sum().item<int64_t>())},
          {"sampler", SampleMultiCategorical(categories, "logits", "action",
                                             {.mask = MaskOf(specs)})}};
}

Model MakeActorCritic(const EnvSpecs& specs, const Args& args) {
  const Encoder encoder(specs, args);
  const Heads heads(args, encoder, 64, "tanh");
  const std::string recurrent = ReadRecurrent(args);
  const int64_t memory_size = args.Get("recurrent_size", int64_t{64}, kWidth);

  auto [encoding, width] = encoder.Build();
  Key features = encoder.key();
  ModulePtr memory;
  if (recurrent != "none") {
    const RecurrentOptions options = {.input_size = width,
                                      .hidden_size = memory_size,
                                      .in_key = features,
                                      .out_key = "recurrent_output"};
    memory = recurrent == "gru" ? Gru(options) : Lstm(options);
    features = options.out_key;
    width = memory_size;
  }
  const ModulePtr trunk = Named({{"encoder", encoding}, {"memory", memory}});
  auto policy = ActorFor(specs, args, heads, features, width);
  policy.emplace(policy.begin(), "trunk", trunk);
  return {.policy = Named(std::move(policy)),
          .value = Named(
              {{"trunk", trunk},
               {"head", heads.Make(features, width, "state_value", 1, 1.0)}})};
}

ModulePtr TrunkOf(const Encoder::Built& built) {
  return Named({{"encoder", built.module}});
}

Model MakeQNetwork(const EnvSpecs& specs, const Args& args) {
  const Encoder encoder(specs, args);
  const Heads heads(args, encoder, 64, "relu");
  RefuseRecurrent(args);
  const bool dueling = args.Get("dueling", false);
  const int64_t actions =
      ActionOf(specs, IsIndex,
               R"(the model "q_network" needs one "action" that is a category)")
          .categories();

  const Encoder::Built built = encoder.Build();
  const auto head = [&](const Key& out_key, int64_t outputs) {
    return heads.Make(encoder.key(), built.features, out_key, outputs);
  };
  const ModulePtr greedy = Named(
      {{"trunk", TrunkOf(built)},
       {"head", head(dueling ? "action_advantage" : "action_value", actions)},
       {"state_head", dueling ? head("state_value", 1) : nullptr},
       {"dueling",
        dueling ? Dueling("state_value", "action_advantage") : nullptr},
       {"greedy", GreedyAction(actions, {.mask = MaskOf(specs)})}});
  return {.policy = EpsilonGreedy(greedy, 1, {.mask = MaskOf(specs)})};
}

Model MakeSoftActorCritic(const EnvSpecs& specs, const Args& args) {
  const Encoder encoder(specs, args);
  const Heads heads(args, encoder, 256, "relu");
  RefuseRecurrent(args);
  const Spec action = ActionOf(
      specs, IsBoundedVector,
      R"(the model "soft_actor_critic" needs one "action" that is a float32 vector with finite bounds)");
  const int64_t size = action.shape()[0];

  const Encoder::Built for_policy = encoder.Build();
  const ModulePtr policy =
      Named({{"trunk", TrunkOf(for_policy)},
             {"head", heads.Make(encoder.key(), for_policy.features,
                                 "loc_and_log_scale", 2 * size)},
             {"split", SplitLocScale("loc_and_log_scale", "loc", "scale")},
             {"sampler", SampleTanhNormal(action, "loc", "scale", "action")}});

  const Encoder::Built for_value = encoder.Build();
  const auto critic = [&](const Key& out_key) {
    return heads.Make("state_action", for_value.features + size, out_key, 1);
  };
  const ModulePtr value =
      Named({{"trunk", TrunkOf(for_value)},
             {"join", Concatenate(encoder.key(), "action", "state_action")},
             {"first", critic("first_value")},
             {"second", critic("second_value")},
             {"both", Concatenate("first_value", "second_value",
                                  "state_action_value")}});
  // With epsilon at 1, actions are uniform: the warm-up.
  return {.policy = EpsilonGreedy(policy, 0), .value = value};
}

// What a model writes lies beside the observations.
template <Model (*kMake)(const EnvSpecs&, const Args&)>
Model Harmless(const EnvSpecs& specs, const Args& args) {
  Model model = kMake(specs, args);
  for (const ModulePtr& module : {model.policy, model.value}) {
    for (const Key& key :
         module == nullptr ? std::vector<Key>() : module->out_keys()) {
      if (specs.observation.Has(key)) {
        throw ArgError(c10::str("the model writes ", key,
                                ", which is also an observation; give that "
                                "another name with the transform RenameKeys"));
      }
    }
  }
  return model;
}

TANDEM_REGISTER_MODEL("actor_critic", Harmless<MakeActorCritic>);
TANDEM_REGISTER_MODEL("q_network", Harmless<MakeQNetwork>);
TANDEM_REGISTER_MODEL("soft_actor_critic", Harmless<MakeSoftActorCritic>);

}  // namespace
}  // namespace tandem::internal
