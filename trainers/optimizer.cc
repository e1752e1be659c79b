#include "tandem/trainers/optimizer.h"

#include <ATen/ops/full_like.h>
#include <ATen/ops/scalar_tensor.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/key_ops.h"
#include "tandem/tensordict/layout/plain_tensor.h"
#include "tandem/trainers/core/device_descent.h"
#include "tandem/trainers/core/explained_variance.h"
#include "tandem/trainers/core/parameter_groups.h"

namespace tandem {
namespace {

AdamOptions ReadAdamOptions(const Args& section, double max_grad_norm) {
  constexpr Args::Range kBeta = {.min = 0, .max = 0.9999999};
  return {.beta1 = section.Get("beta1", 0.9, kBeta),
          .beta2 = section.Get("beta2", 0.999, kBeta),
          .epsilon = section.Get("epsilon", 1e-5, {.min = 1e-30, .max = 1e6}),
          .max_grad_norm =
              section.Get("max_grad_norm", max_grad_norm, {.min = 1e-12})};
}

TensorDict WithSomeToTrain(const TensorDict& parameters) {
  const std::vector<TensorDict::Leaf> all = parameters.Leaves();
  const auto trains = [](const TensorDict::Leaf& leaf) {
    return leaf.second.requires_grad();
  };
  if (!all.empty() && std::ranges::none_of(all, trains)) {
    throw ArgError(
        "there are no parameters to train for one of the algorithm's "
        "optimisers, since all of its own are frozen; freeze fewer");
  }
  return parameters;
}

}  // namespace

Schedule ReadSchedule(const Args& section, const std::string& name,
                      double fallback, int64_t decay_frames) {
  Schedule schedule = {
      .start = section.Get(name, fallback, {.min = 0, .max = 1e6}),
      .horizon = decay_frames};
  const std::string decay =
      section.Choose(name + "_decay", {"none", "linear", "cosine"}, "none");
  if (decay != "none")
    schedule.decay = decay == "linear" ? Decay::kLinear : Decay::kCosine;
  schedule.end = section.Get(name + "_end", 0.0, {.min = 0, .max = 1e6});
  if (schedule.end != 0 && schedule.decay == Decay::kNone)
    section.Refuse(name + "_end", "needs " + name + "_decay");
  return schedule;
}

Optimizer::Optimizer(const AlgorithmInputs& inputs,
                     const TensorDict& parameters,
                     const OptimizerDefaults& defaults)
    : learners_(inputs.learners),
      learning_rate_(ReadSchedule(inputs.config.Section("optimizer"), "lr",
                                  3e-4, inputs.decay_frames)),
      adam_(WithSomeToTrain(parameters),
            ReadAdamOptions(inputs.config.Section("optimizer"),
                            defaults.max_grad_norm),
            internal::ReadParameterGroups(inputs.config.Section("optimizer"),
                                          learning_rate_.start, inputs.model,
                                          parameters)) {
  if (const at::Device device = adam_.Gradients().device(); !device.is_cpu())
    on_device_ = std::make_shared<internal::DeviceDescent>(device);
}

void Optimizer::Step(const TensorDict& terms, int64_t frames, double share) {
  const at::Tensor loss = terms["loss"];
  adam_.ZeroGrad();
  loss.backward(at::full_like(loss, share));
  Apply(terms, frames, share, nullptr);
}

void Optimizer::SetLearningRate(double rate) {
  TORCH_CHECK(std::isfinite(rate) && rate >= 0,
              "the learning rate must be finite and not negative, but is ",
              rate);
  learning_rate_.start = rate;
  is_rate_set_ = true;
}

TensorDict Optimizer::Save() const {
  TensorDict state = adam_.Save();
  if (is_rate_set_)
    state.Set("lr", at::scalar_tensor(learning_rate(), at::kDouble));
  return state;
}

void Optimizer::Load(const TensorDict& state) {
  adam_.Load(Exclude(state, {"lr"}));
  if (state.Contains("lr")) SetLearningRate(state["lr"].item<double>());
}

void Optimizer::Apply(const TensorDict& terms, int64_t frames, double share,
                      c10::function_ref<void()> prepare) {
  internal::SumWhile(learners_, adam_.Gradients(),
                     on_device_ == nullptr ? prepare : nullptr);
  last_rate_ = learning_rate_.At(frames);
  ++steps_;
  if (on_device_ != nullptr) {
    on_device_->Step(adam_, last_rate_, terms, share);
    if (prepare) prepare();
    return;
  }
  sums_["grad_norm"] += share * adam_.Step(last_rate_);
  for (const auto& [name, term] : terms.Entries()) {
    const at::Tensor* scalar = term.tensor();
    if (scalar == nullptr || scalar->dim() > 0) continue;
    sums_[name] += share * (internal::IsDense<float>(*scalar)
                                ? *scalar->const_data_ptr<float>()
                                : scalar->item<double>());
  }
}

Metrics Optimizer::TakeMetrics() {
  Metrics metrics =
      on_device_ == nullptr ? std::exchange(sums_, {}) : on_device_->TakeSums();
  const auto steps = static_cast<double>(std::exchange(steps_, 0));
  learners_.Sum(metrics);
  for (auto& [name, sum] : metrics) sum /= steps;
  if (steps > 0) metrics["lr"] = last_rate_;
  metrics["gradient_steps"] = steps;
  return internal::WithExplainedVariance(std::move(metrics));
}

}  // namespace tandem
