// The models that fit themselves to an environment's specs. Checkpoints and
// exports hold their weights by key, so the names and shapes in docs/models.md
// must stay as they are.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/exploration.h"
#include "tandem/modules/model.h"
#include "tandem/modules/models/actions.h"
#include "tandem/modules/models/combinations.h"
#include "tandem/modules/models/layers.h"
#include "tandem/modules/models/model_options.h"
#include "tandem/modules/models/sides.h"
#include "tandem/modules/q_values.h"
#include "tandem/modules/recurrent.h"

namespace tandem::internal {
namespace {

// A first policy that is nearly uniform explores best.
constexpr double kPolicyGain = 0.01;

std::string ReadRecurrent(const Args& args, const char* fallback = "none") {
  return args.Choose("recurrent", {"none", "gru", "lstm"}, fallback);
}

int64_t ReadRecurrentSize(const Args& args) {
  return args.Get("recurrent_size", int64_t{64}, kLayerWidth);
}

Trunk WithRecurrentLayer(Trunk trunk, const std::string& kind, int64_t size) {
  if (kind == "none") return trunk;
  const RecurrentOptions memory = {.input_size = trunk.features,
                                   .hidden_size = size,
                                   .in_key = trunk.key,
                                   .out_key = "recurrent_output"};
  trunk.parts.emplace_back("memory",
                           kind == "gru" ? Gru(memory) : Lstm(memory));
  return {trunk.parts, memory.out_key, size};
}

void RefuseRecurrent(const Args& args) {
  if (ReadRecurrent(args) != "none") {
    args.Refuse("recurrent",
                "must be none for a model that learns from single replayed "
                "steps; r2d2, ppo and impala train recurrent ones");
  }
}

bool SharesTrunk(const Args& args, const Side& actor, const Side& critic) {
  const std::string trunks =
      args.Choose("trunks", {"auto", "shared", "separate"}, "auto");
  const bool alike = actor.encoder().ReadsAs(critic.encoder());
  if (trunks == "shared" && !alike) {
    args.Refuse("trunks",
                "cannot be shared, since actor and critic have other inputs");
  }
  return alike && trunks != "separate";
}

NamedParts Joined(NamedParts first, const NamedParts& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

Model MakeActorCritic(const EnvSpecs& specs, const Args& args) {
  const ModelOptions options(args, "tanh");
  const Side actor(specs, args, options, 64, "actor");
  const Side critic(specs, args, options, 64, "critic");
  CheckConvIsUsed(args, options, {&actor.encoder(), &critic.encoder()});
  const bool shared = SharesTrunk(args, actor, critic);
  const std::string recurrent = ReadRecurrent(args);
  const int64_t recurrent_size = ReadRecurrentSize(args);
  const double initial_scale =
      args.Get("initial_scale", 1.0, {.min = 1e-6, .max = 1e6});
  const Acting acting = StochasticActions(ActionLeaves(specs), initial_scale,
                                          args.Get("normalize_actions", false));

  auto [parts, features, width] = WithRecurrentLayer(
      actor.MakeTrunk("features"), recurrent, recurrent_size);
  const ModulePtr trunk = Named(parts);
  const ModulePtr policy =
      Named(Joined({{"trunk", trunk},
                    {"head", actor.MakeHead(features, width, acting.key,
                                            acting.outputs, kPolicyGain)}},
                   acting.parts));

  NamedParts value = {{"trunk", trunk}};
  if (!shared) {
    const Trunk own = critic.MakeTrunk("critic_features");
    value = {{"trunk", Named(own.parts)}};
    if (recurrent == "none") {
      features = own.key;
      width = own.features;
    } else {
      // Actors run only the policy, so the critic can have no state of its own.
      const Key both = "critic_input";
      value = {
          {"policy_trunk", trunk},
          value.front(),
          {"detach", Slice(features, 0, width, both, /*differentiable=*/false)},
          {"join", Concatenate({own.key, both}, both)}};
      features = both;
      width += own.features;
    }
  }
  value.emplace_back("head",
                     critic.MakeHead(features, width, "state_value", 1, 1.0));
  return {.policy = policy, .value = Named(std::move(value))};
}

template <bool kRecurrent>
Model MakeQNetwork(const EnvSpecs& specs, const Args& args) {
  const ModelOptions options(args, "relu", /*improved=*/kRecurrent);
  const Side side(specs, args, options, 64);
  CheckConvIsUsed(args, options, {&side.encoder()});
  if (!kRecurrent) RefuseRecurrent(args);
  const bool dueling = args.Get("dueling", kRecurrent);
  const Combinations actions = CombinationsOf(specs);

  Trunk trunk = side.MakeTrunk("features");
  if (kRecurrent) {
    const std::string kind = ReadRecurrent(args, "lstm");
    trunk = WithRecurrentLayer(trunk, kind, ReadRecurrentSize(args));
  }
  const auto head = [&](const Key& out_key, int64_t outputs) {
    return side.MakeHead(trunk.key, trunk.features, out_key, outputs);
  };
  return {.policy = GreedyPolicy(
              {{"trunk", Named(trunk.parts)},
               {"head", head(dueling ? "action_advantage" : "action_value",
                             actions.count)},
               {"state_head", dueling ? head("state_value", 1) : nullptr},
               {"dueling", dueling ? Dueling("state_value", "action_advantage")
                                   : nullptr}},
              actions, ReadEpsilonSpread(args, kRecurrent))};
}

ModulePtr TwinCritics(const Side& critic, const ActionInputs& actions) {
  const Trunk trunk = critic.MakeTrunk("features");
  const NamedParts parts =
      Joined({{"trunk", Named(trunk.parts)}}, actions.parts);
  std::vector<Key> inputs = actions.keys;
  inputs.insert(inputs.begin(), trunk.key);
  const int64_t width = trunk.features + actions.width;
  const auto head = [&](const Key& out_key) {
    return critic.MakeHead("state_action", width, out_key, 1);
  };
  return Named(
      Joined(parts, {{"join", Concatenate(inputs, "state_action")},
                     {"first", head("first_value")},
                     {"second", head("second_value")},
                     {"both", Concatenate({"first_value", "second_value"},
                                          "state_action_value")}}));
}

template <bool kDeterministic>
Model MakeActorWithTwinCritics(const EnvSpecs& specs, const Args& args) {
  const ModelOptions options(args, "relu", /*improved=*/kDeterministic);
  const Side actor(specs, args, options, 256, "actor");
  const Side critic(specs, args, options, 256, "critic");
  CheckConvIsUsed(args, options, {&actor.encoder(), &critic.encoder()});
  RefuseRecurrent(args);
  const Acting acting =
      kDeterministic ? DeterministicActions(specs) : SquashedActions(specs);
  const Trunk trunk = actor.MakeTrunk("features");
  const ModulePtr policy =
      Named(Joined({{"trunk", Named(trunk.parts)},
                    {"head", actor.MakeHead(trunk.key, trunk.features,
                                            acting.key, acting.outputs)}},
                   acting.parts));
  // With epsilon at 1, actions are uniform: the warm-up.
  return {.policy = kDeterministic ? NoisyPolicy(policy, specs)
                                   : EpsilonGreedy(policy, 0),
          .value = TwinCritics(
              critic, ActionsAsInputs(specs, args.Get("normalize_actions",
                                                      kDeterministic)))};
}

// What a model writes lies beside the observations.
template <Model (*kMake)(const EnvSpecs&, const Args&)>
Model CheckedAgainstObservations(const EnvSpecs& specs, const Args& args) {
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

TANDEM_REGISTER_MODEL("actor_critic",
                      CheckedAgainstObservations<MakeActorCritic>);
TANDEM_REGISTER_MODEL("q_network",
                      CheckedAgainstObservations<MakeQNetwork<false>>);
TANDEM_REGISTER_MODEL("recurrent_q_network",
                      CheckedAgainstObservations<MakeQNetwork<true>>);
TANDEM_REGISTER_MODEL(
    "soft_actor_critic",
    CheckedAgainstObservations<MakeActorWithTwinCritics<false>>);
TANDEM_REGISTER_MODEL(
    "deterministic_actor_critic",
    CheckedAgainstObservations<MakeActorWithTwinCritics<true>>);

}  // namespace
}  // namespace tandem::internal
