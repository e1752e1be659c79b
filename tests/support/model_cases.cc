#include "tandem/tests/support/model_cases.h"

#include <ATen/ops/randn_like.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/linear.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/core/global_generator.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/recurrent.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {
namespace {

constexpr int64_t kInputs = 5;

Composite Vector() { return {{"observation", Unbounded({kInputs})}}; }

Composite Everything() {
  return {
      {"angles", Unbounded({2, 3}, at::kDouble)}, {"room", Categorical(4)},
      {"words", Categorical(300, {2})},           {"lit", Binary(2)},
      {"count", Bounded(-3, 9, {2}, at::kShort)}, {"speed", Unbounded({3})}};
}

EnvSpecs Masked(Composite action, const Key& key, at::IntArrayRef mask) {
  return {.observation = Vector().Set("legal", Bounded(0, 1, mask, at::kChar)),
          .action = std::move(action),
          .action_masks = {{key, "legal"}}};
}

Composite DiscreteParts() {
  return {{{"action", "pick"}, Categorical(3, {2})},
          {{"action", "lamps"}, Binary(2)},
          {{"action", "shift"}, Bounded(-1, 1, {1, 1}, at::kInt)}};
}

Spec Lopsided() { return Bounded(Floats({-2, 1}), Floats({2, 4})); }

class Cases {
 public:
  Cases(const char* id, uint64_t seed)
      : id_(id), seed_(seed), scope_(Rng(seed)) {}

  void Add(std::string name, const EnvSpecs& specs, Args args = {},
           size_t acting = 0, size_t learning = 0) {
    args.SetIntegers("hidden", {19, 16});
    AddOwn(std::move(name), specs,
           MakeModel(id_, Batched(specs, 1), args, Rng(seed_)), acting,
           learning);
  }

  void AddOwn(std::string name, const EnvSpecs& specs, const Model& model,
              size_t acting, size_t learning) {
    // No weight stays at 0 or 1.
    for (const auto& [key, parameter] : ParametersOf(model).Leaves())
      parameter.detach().add_(at::randn_like(parameter), 0.05);
    all_.push_back({std::move(name), specs, model, acting, learning});
  }

  const std::vector<ModelCase>& all() const { return all_; }

 private:
  const char* id_;
  uint64_t seed_;
  internal::ScopedSeed scope_;
  std::vector<ModelCase> all_;
};

ModulePtr Dense(const Key& in_key, int64_t inputs, const Key& out_key,
                int64_t outputs) {
  return Wrap(Mlp(inputs, {7}, outputs), {in_key}, {out_key});
}

void AddOwnActorCritics(Cases& cases) {
  const EnvSpecs plain = {.observation = Vector(), .action = Categorical(3)};
  const auto actor = [](int64_t inputs) {
    return Sequential({Dense("features", inputs, "logits", 3),
                       SampleCategorical("logits", "action")});
  };
  cases.AddOwn(
      "layers of the user's between ours", plain,
      SharedActorCritic(Sequential({Lstm({.input_size = kInputs,
                                          .hidden_size = 9,
                                          .layers = 2,
                                          .out_key = "x"}),
                                    Wrap(torch::nn::Linear(9, 6), {"x"}, {"y"}),
                                    Wrap(torch::nn::ReLU(/*inplace=*/true),
                                         {"y"}, {"features"})}),
                        actor(6), Dense("x", 9, "state_value", 1)),
      2, 2);
  cases.AddOwn(
      "a GRU without biases, whose state the value reads", plain,
      SharedActorCritic(
          Gru({.input_size = kInputs, .hidden_size = 8, .bias = false}),
          actor(8),
          Sequential({Dense({"next", "recurrent_state"}, 8, "x", 1),
                      Wrap([](const at::Tensor& x) { return x.squeeze(-1); },
                           {"x"}, {"state_value"})})),
      0, 1);
  const Key pick = {"action", "pick"};
  const Key push = {"action", "push"};
  cases.AddOwn(
      "a second sampler that sees the first one's draw",
      {.observation = Vector(),
       .action = Composite{{push, Lopsided()}, {pick, Categorical(3)}}},
      {.policy = Sequential({Dense("observation", kInputs, "loc", 2),
                             LearnedScale(2, "loc", "scale", 0.5),
                             SampleTanhNormal(Lopsided(), "loc", "scale", push,
                                              {.log_prob = "own"}),
                             Dense(push, 2, "logits", 3),
                             SampleCategorical("logits", pick)}),
       .value = Dense("observation", kInputs, "state_value", 1)},
      0, 1);
}

}  // namespace

std::vector<ModelCase> ActorCriticCases(uint64_t seed) {
  Cases cases("actor_critic", seed);
  cases.Add("a category", {.observation = Vector(), .action = Categorical(3)});
  cases.Add("a vector in other units",
            {.observation = Vector(), .action = Lopsided()},
            {{"activation", "relu"}, {"normalize_actions", "true"}});
  cases.Add("a mask", Masked({{"action", Categorical(4)}}, "action", {4}),
            {{"activation", "elu"}, {"layer_norm", "true"}});
  cases.Add("nested actions",
            Masked(DiscreteParts().Set({"action", "push"}, Unbounded({2, 2})),
                   {"action", "pick"}, {2, 3}),
            {{"activation", "silu"}, {"trunk_hidden", "11"}});
  cases.Add("all kinds of observation",
            {.observation = Everything(), .action = MultiCategorical({2, 5})},
            {{"activation", "gelu"},
             {"max_one_hot", "9"},
             {"embedding_size", "3"},
             {"scale_by_bounds", "true"}});
  cases.Add("an LSTM", {.observation = Vector(), .action = Categorical(3)},
            {{"recurrent", "lstm"}, {"recurrent_size", "16"}});
  cases.Add("a GRU and a privileged critic",
            {.observation = Everything(), .action = Unbounded({})},
            {{"recurrent", "gru"},
             {"recurrent_size", "13"},
             {"actor.inputs", "room"},
             {"trunk_hidden", "6"},
             {"max_one_hot", "9"},
             {"embedding_size", "3"}});
  cases.Add("a board",
            {.observation = Categorical(3, {3, 4}), .action = OneHot(3)},
            {{"conv.0.channels", "2"},
             {"conv_features", "4"},
             {"conv_activation", "tanh"}},
            2, 2);
  AddOwnActorCritics(cases);
  return cases.all();
}

std::vector<ModelCase> QNetworkCases(uint64_t seed) {
  Cases cases("q_network", seed);
  cases.Add("a category", {.observation = Vector(), .action = Categorical(3)});
  cases.Add(
      "a duel with a mask", Masked({{"action", Categorical(4)}}, "action", {4}),
      {{"dueling", "true"}, {"trunk_hidden", "9"}, {"layer_norm", "true"}});
  cases.Add("combinations", Masked(DiscreteParts(), {"action", "pick"}, {2, 3}),
            {}, 2, 1);
  cases.Add("an epsilon for each row",
            {.observation = Vector(), .action = Categorical(3)},
            {{"epsilon_spread", "3"}});
  return cases.all();
}

std::vector<ModelCase> SoftActorCriticCases(uint64_t seed) {
  Cases cases("soft_actor_critic", seed);
  const EnvSpecs plain = {.observation = Vector(), .action = Lopsided()};
  cases.Add("a vector", plain);
  cases.Add("nested actions",
            {.observation = Everything(),
             .action = Composite{{{"action", "arm"}, Bounded(0, 3, {2, 2})},
                                 {{"action", "grip"}, Bounded(-1, 1, {})}}},
            {{"normalize_actions", "true"},
             {"actor.inputs", "speed"},
             {"trunk_hidden", "8"},
             {"activation", "elu"},
             {"max_one_hot", "9"},
             {"embedding_size", "3"}});
  const auto join = [](const at::Tensor& a, const at::Tensor& b) {
    return a.mul(b.sum(-1, /*keepdim=*/true));
  };
  cases.AddOwn(
      "critics of the user's", plain,
      {.policy = cases.all().front().model.policy->Clone(),
       .value = Sequential({Dense("observation", kInputs, "x", 4),
                            Wrap(join, {"x", "action"}, {"y"}),
                            Wrap(torch::nn::Linear(4, 4), {"y"}, {"z"}),
                            Dense("z", 4, "state_action_value", 3)})},
      0, 2);
  return cases.all();
}

std::vector<ModelCase> DeterministicActorCriticCases(uint64_t seed) {
  Cases cases("deterministic_actor_critic", seed);
  const std::vector<ModelCase> soft = SoftActorCriticCases(seed);
  cases.Add("a vector", soft[0].specs);
  cases.Add("nested actions", soft[1].specs,
            {{"trunk_hidden", "8"}, {"activation", "elu"}});
  cases.AddOwn("critics of the user's", soft[2].specs,
               {.policy = cases.all().front().model.policy->Clone(),
                .value = soft[2].model.value},
               0, 2);
  return cases.all();
}

TensorDict RandomInputs(const ModelCase& given, at::IntArrayRef batch,
                        Rng& rng) {
  const Composite state = given.model.policy->state_spec();
  TensorDict data =
      Composite(given.specs.observation).Update(state).Rand(rng, batch);
  for (const auto& [action, mask] : given.specs.action_masks)
    data[mask].select(-1, 1).fill_(1);
  if (!state.Leaves().empty())
    data.Set("is_init", Bounded(0, 1, {1}).Rand(rng, batch).lt(0.2));
  return data;
}

TensorDict ParametersOf(const Model& model) {
  TensorDict all = TensorDict().Set("policy", model.policy->Parameters());
  return model.value == nullptr ? all
                                : all.Set("value", model.value->Parameters());
}

}  // namespace tandem::test
