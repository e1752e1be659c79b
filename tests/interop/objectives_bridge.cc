// The C++ side of test_torchrl.py:
//
//   objectives_bridge IN OUT
//
// IN has a "rollout", and the parameters of perceptrons. OUT gets what each
// estimator and each loss makes of them, and the losses' gradients.

#include <ATen/ops/cat.h>
#include <ATen/ops/scalar_tensor.h>

#include <cmath>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "tandem/base/status.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/q_values.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/dqn_loss.h"
#include "tandem/objectives/impala_loss.h"
#include "tandem/objectives/ppo_loss.h"
#include "tandem/objectives/sac_loss.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem {
namespace {

constexpr double kGamma = 0.9;

class Comparison {
 public:
  explicit Comparison(TensorDict in) : in_(std::move(in)) {}

  TensorDict Run() {
    const ModulePtr policy =
        Sequential({Network("policy", "observation", "logits"),
                    SampleCategorical("logits", "action")});
    const ModulePtr value = Network("value", "observation", "state_value");
    Td0(*value, Fresh("td0"), {.gamma = kGamma});
    TdLambda(*value, Fresh("td_lambda"), {.gamma = kGamma, .lambda = 0.8});
    Gae(*value, Fresh("gae"), {.gamma = kGamma, .lambda = 0.8});
    VTrace(*policy, *value, Fresh("vtrace"),
           {.gamma = kGamma, .max_rho = 1.5, .max_c = 0.9});
    results_["n_step"] =
        NStepTransitions(rollout(), {.gamma = kGamma, .steps = 3});

    const TensorDict moved = results_["gae"].ShallowCopy().Set(
        "state_value", rollout()["old_value"]);
    Record("ppo", PpoLoss(*policy, *value, moved,
                          {.value_clip = 0.3,
                           .entropy_coef = 0.1,
                           .normalize_advantage = false}));
    Record(
        "impala",
        ImpalaLoss(*policy, *value, rollout(),
                   {.vtrace = {.gamma = kGamma, .max_rho = 1.5, .max_c = 0.9},
                    .entropy_coef = 0.1}));
    const auto greedy = [&](const char* name) {
      return Sequential(
          {Network(name, "observation", "action_value"), GreedyAction(3)});
    };
    Record("dqn", DqnLoss(*greedy("q"), *greedy("q_target"), results_["n_step"],
                          {.gamma = kGamma}));
    Sac();

    TensorDict out;
    for (const auto& [name, result] : results_) out.Set(name, result);
    return out;
  }

 private:
  TensorDict rollout() const { return in_.GetNested("rollout").ShallowCopy(); }
  TensorDict& Fresh(const char* name) { return results_[name] = rollout(); }

  ModulePtr Network(const char* name, const Key& in_key, const Key& out_key) {
    const TensorDict given = in_.GetNested(name);
    const at::Tensor first = given[{"0", "weight"}];
    ModulePtr network =
        Wrap(Mlp(first.size(1), {first.size(0)}, given[{"1", "bias"}].size(0)),
             {in_key}, {out_key});
    network->To(at::kDouble);
    LoadParameters(*network, given);
    parameters_.Set(name, network->Parameters());
    return network;
  }

  void Record(const char* name, const TensorDict& terms) {
    terms["loss"].backward();
    results_[name] = terms.ShallowCopy().Set(
        "gradients", parameters_.Apply([](const at::Tensor& leaf) {
          return std::exchange(leaf.mutable_grad(), {});
        }));
  }

  void Sac() {
    const auto join = [](const at::Tensor& a, const at::Tensor& b) {
      return at::cat({a, b}, -1);
    };
    const auto critics = [&](const char* first, const char* second) {
      return Sequential({Wrap(join, {"observation", "push"}, {"both"}),
                         Network(first, "both", "a"),
                         Network(second, "both", "b"),
                         Wrap(join, {"a", "b"}, {"state_action_value"})});
    };
    const ModulePtr actor = Sequential(
        {Network("actor", "observation", "out"),
         SplitLocScale("out", "loc", "scale"),
         SampleTanhNormal(Bounded(-1, 1, {2}), "loc", "scale", "push")});
    const at::Tensor log_alpha =
        at::scalar_tensor(std::log(0.5), at::kDouble).requires_grad_();
    parameters_.Set("log_alpha", log_alpha);
    Rng rng(0);
    Record(
        "sac",
        SacLoss(*actor, *critics("critic_0", "critic_1"),
                *critics("target_0", "target_1"), log_alpha, rollout(),
                {.gamma = kGamma, .keys = {.action = "push"}}, {.rng = &rng}));

    // The same draws again, for the other side to use.
    rng = Rng(0);
    for (const char* name : {"next_noise", "noise"}) {
      Rng stream = Context{.rng = &rng}.NewStream();
      results_["sac"].Set(name, internal::NormalNoise(rollout()["push"].sizes(),
                                                      at::kDouble, stream));
    }
  }

  TensorDict in_;
  TensorDict parameters_;
  std::map<std::string, TensorDict> results_;
};

}  // namespace
}  // namespace tandem

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  const absl::Status status = tandem::internal::Catching([&] {
    return tandem::Save(
        tandem::Comparison(tandem::internal::OrThrow(tandem::Load(words.at(1))))
            .Run(),
        words.at(2));
  });
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
