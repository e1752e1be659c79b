#include "tandem/objectives/heads/sac_head.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tandem/modules/core/samplers.h"
#include "tandem/modules/plan/executor.h"
#include "tandem/objectives/core/soft_actions.h"
#include "tandem/objectives/heads/raw_batch.h"
#include "tandem/objectives/heads/raw_results.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

// In passes through a network, forward or back, for each row.
constexpr int64_t kSacPasses = 16;

// A plan, with its slots for the actions, and for the log-probability or the
// critics' values.
struct SacNetwork {
  std::unique_ptr<plan::Executor> executor;
  std::vector<plan::Slot> actions;
  plan::Slot output = 0;

  const plan::SlotInfo& info(plan::Slot slot) const {
    return executor->plan().slots[slot];
  }
};

SacNetwork LowerCritics(TensorDictModule& module,
                        const std::vector<Key>& actions,
                        const TensorDict& example, const Key& values,
                        const Context& context, bool trainable) {
  plan::Lowering lowering(example, context);
  SacNetwork network;
  for (const Key& key : actions) network.actions.push_back(lowering.Track(key));
  lowering.Add(module);
  network.output = lowering.Read(values);
  TORCH_CHECK(lowering.IsVector(network.output), values,
              " is not a float32 vector");
  network.executor = std::make_unique<plan::Executor>(
      lowering.Finish({network.output}), trainable);
  return network;
}

}  // namespace

struct SacHead::Plans {
  SoftActions actions;
  SacNetwork policy;
  SacNetwork q;
  SacNetwork target;
  // For the policy on the successors.
  std::unique_ptr<plan::Feed> next;
};

namespace {

// Of one thread's rows.
struct alignas(64) SacSums {
  double critic = 0;
  double values = 0;
  double log_prob = 0;
  double least_value = 0;
};

// NaN stays.
float Least(std::span<const float> values) {
  float least = values.front();
  for (const float value : values.subspan(1))
    least = least < value || std::isnan(least) ? least : value;
  return least;
}

// What all threads read of one batch.
struct SacInputs {
  const SacHead::Plans& plans;
  const Context& context;
  RawTransitions transitions;
  std::vector<const float*> actions;
  float alpha;
  // What is added to each log-probability, and what each gradient is multiplied
  // by.
  float log_unit;
  float scale;
  // Each row's TD target, until its error takes the place.
  float* errors;
};

// One block's way through all the networks.
class SacBlock {
 public:
  SacBlock(const SacInputs& in, int64_t part, Rows rows, SacSums& sums)
      : in_(in),
        plans_(in.plans),
        rows_(rows),
        sums_(sums),
        policy_((*plans_.policy.executor)[part]),
        q_((*plans_.q.executor)[part]),
        target_((*plans_.target.executor)[part]) {}

  void FindTargets() {
    const at::NoGradGuard no_grad;
    policy_.Forward(*plans_.next, rows_, in_.context);
    SupplyOwnActions(plans_.target, target_);
    target_.Forward(plans_.target.executor->feed(), rows_, in_.context);
    const float* log_probs = policy_.value(plans_.policy.output);
    for (int64_t i = 0, row = rows_.first; i < rows_.count; ++i, ++row) {
      in_.errors[row] = in_.transitions.Bootstrapped(
          row, Least(Values(plans_.target, target_, i)) -
                   in_.alpha * (log_probs[i] + in_.log_unit));
    }
  }

  void TrainCritics() {
    for (size_t k = 0; const plan::Slot slot : plans_.q.actions) {
      q_.Supply(slot,
                in_.actions[k++] + rows_.first * plans_.q.info(slot).width);
    }
    q_.Forward(plans_.q.executor->feed(), rows_, in_.context);
    // NOLINTNEXTLINE(misc-const-correctness): it is written through.
    float* gradient = q_.gradient(plans_.q.output);
    for (int64_t i = 0, row = rows_.first; i < rows_.count; ++i, ++row) {
      float worst = 0;
      for (const float value : Values(plans_.q, q_, i)) {
        const float error = value - in_.errors[row];
        const float weighted = in_.transitions.weight(row) * error;
        *gradient++ = 2 * weighted * in_.scale;
        worst = -Least(std::array{-std::abs(error), -worst});
        sums_.critic += weighted * error;
        sums_.values += value;
      }
      in_.errors[row] = worst;
    }
    q_.Backward();
  }

  void TrainPolicy() {
    policy_.Forward(plans_.policy.executor->feed(), rows_, in_.context);
    SupplyOwnActions(plans_.q, q_);
    q_.ForwardAgain(in_.context);
    const float* log_probs = policy_.value(plans_.policy.output);
    // NOLINTNEXTLINE(misc-const-correctness): it is written through.
    float* gradient = q_.gradient(plans_.q.output);
    for (int64_t i = 0; i < rows_.count; ++i) {
      const std::span<const float> values = Values(plans_.q, q_, i);
      const float least = Least(values);
      const float share =
          -in_.scale / static_cast<float>(std::ranges::count(values, least));
      for (const float value : values) *gradient++ = value == least ? share : 0;
      sums_.log_prob += log_probs[i] + in_.log_unit;
      sums_.least_value += least;
    }
    q_.Backward(plan::Towards::kTracked);
    for (size_t k = 0; const plan::Slot slot : plans_.policy.actions) {
      std::copy_n(q_.gradient(plans_.q.actions[k++]),
                  rows_.count * plans_.policy.info(slot).width,
                  policy_.gradient(slot));
    }
    std::fill_n(policy_.gradient(plans_.policy.output), rows_.count,
                in_.alpha * in_.scale);
    policy_.Backward();
  }

 private:
  void SupplyOwnActions(const SacNetwork& critics, plan::Pass& pass) const {
    for (size_t k = 0; const plan::Slot slot : critics.actions)
      pass.Supply(slot, policy_.value(plans_.policy.actions[k++]));
  }

  static std::span<const float> Values(const SacNetwork& critics,
                                       const plan::Pass& pass, int64_t i) {
    const int64_t width = critics.info(critics.output).width;
    return {pass.value(critics.output) + i * width, static_cast<size_t>(width)};
  }

  const SacInputs& in_;
  const SacHead::Plans& plans_;
  Rows rows_;
  SacSums& sums_;
  plan::Pass& policy_;
  plan::Pass& q_;
  plan::Pass& target_;
};

}  // namespace

SacHead::SacHead(TensorDictModule& policy, TensorDictModule& q,
                 TensorDictModule& target, at::Tensor log_alpha)
    : policy_(policy),
      q_(q),
      target_(target),
      log_alpha_(std::move(log_alpha)) {}

SacHead::~SacHead() = default;

std::vector<GeneralPath> SacHead::Lower(const TensorDict& example,
                                        const SacLossOptions& options,
                                        const Context& context) {
  const SoftActions actions(policy_, example, options);
  const std::vector<Choice> choices = ChoicesIn(LeavesOf(policy_));
  TORCH_CHECK(!choices.empty(), "the policy has no sampler that is known");
  const Key& values = options.keys.state_action_value;
  plans_ = std::make_unique<Plans>(
      Plans{.actions = actions,
            .policy = SacNetwork(),
            .q = LowerCritics(q_, actions.keys, example, values, context,
                              /*trainable=*/true),
            .target = LowerCritics(target_, actions.keys, example, values,
                                   context, /*trainable=*/false)});

  plan::Lowering lowering(example, context);
  lowering.Add(policy_);
  SacNetwork& policy = plans_->policy;
  const Key log_prob = JointLogProb(choices);
  policy.output = OneForEachRow(lowering, lowering.Read(log_prob), log_prob);
  for (size_t k = 0; const Key& key : SampledActions(policy_)) {
    const plan::SlotInfo& own =
        lowering.info(policy.actions.emplace_back(lowering.Read(key)));
    TORCH_CHECK(
        own.dtype == at::kFloat &&
            own.shape == plans_->q.info(plans_->q.actions.at(k++)).shape,
        "the policy's ", key, " is not laid out as the batch's");
  }
  std::vector<plan::Slot> outputs = policy.actions;
  outputs.push_back(policy.output);
  policy.executor = std::make_unique<plan::Executor>(lowering.Finish(outputs),
                                                     /*trainable=*/true);
  plans_->next = std::make_unique<plan::Feed>(policy.executor->plan());

  std::vector<GeneralPath> general;
  for (const SacNetwork* network : {&policy, &plans_->q, &plans_->target})
    plan::AddPaths(network->executor->plan().general, general);
  return general;
}

std::optional<TensorDict> SacHead::Run(const TensorDict& batch,
                                       const SacLossOptions& options,
                                       const Context& context, double weight) {
  if (!IsDense<float>(log_alpha_) || log_alpha_.dim() != 0 ||
      plan::IsHooked(log_alpha_))
    return std::nullopt;
  plan::Executor& policy = *plans_->policy.executor;
  plan::Executor& q = *plans_->q.executor;
  plan::Executor& target = *plans_->target.executor;
  const TensorDict next = batch.GetNested("next");
  if (!policy.Applies() || !q.Applies() || !target.Applies() ||
      !policy.feed().Take(batch) || !plans_->next->Take(next) ||
      !q.feed().Take(batch) || !target.feed().Take(next)) {
    return std::nullopt;
  }
  const Rows all = plan::RowsOf(batch, context);
  const auto count = static_cast<double>(all.count);
  const float log_alpha = *log_alpha_.const_data_ptr<float>();
  const at::Tensor errors = NewFloats(batch.batch_size());
  RawBatch raw(batch);
  SacInputs inputs = {.plans = *plans_,
                      .context = context,
                      .transitions = {raw, options.gamma, options.keys},
                      .alpha = std::exp(log_alpha),
                      .log_unit = static_cast<float>(plans_->actions.log_unit),
                      .scale = static_cast<float>(weight / count),
                      .errors = errors.data_ptr<float>()};
  for (size_t k = 0; const Key& key : plans_->actions.keys) {
    inputs.actions.push_back(
        raw.Matrix(key, plans_->q.info(plans_->q.actions[k++]).shape));
  }
  if (!raw.fits()) return std::nullopt;

  for (plan::Feed* feed :
       {plans_->next.get(), &target.feed(), &q.feed(), &policy.feed()})
    feed->Draw(all, context);
  const plan::Cut cut(
      all, kSacPasses * policy.plan().work, ComputeThreads(),
      std::max({policy.plan().chunk, q.plan().chunk, target.plan().chunk}));
  for (plan::Executor* executor : {&policy, &q, &target}) executor->Start(cut);
  std::vector<SacSums> sums(cut.parts());
  cut.Run([&](int64_t part, Rows rows) {
    SacBlock block(inputs, part, rows, sums[part]);
    block.FindTargets();
    block.TrainCritics();
    block.TrainPolicy();
  });
  policy.AddGradients();
  q.AddGradients();

  SacSums means;
  for (const SacSums& own : sums) {
    means.critic += own.critic / count;
    means.values += own.values / count;
    means.log_prob += own.log_prob / count;
    means.least_value += own.least_value / count;
  }
  const double actor = inputs.alpha * means.log_prob - means.least_value;
  const double surplus = -means.log_prob - plans_->actions.target_entropy;
  if (float* gradient = plan::GradientOf(log_alpha_))
    *gradient += static_cast<float>(weight * surplus);
  return scalars()
      .Of({{"loss", means.critic + actor + log_alpha * surplus},
           {"loss_critic", means.critic},
           {"loss_actor", actor},
           {"loss_alpha", log_alpha * surplus},
           {"alpha", inputs.alpha},
           {"entropy", -means.log_prob},
           {"q_mean",
            means.values /
                static_cast<double>(plans_->q.info(plans_->q.output).width)}})
      .Set("td_error", errors);
}

TensorDict SacHead::Reference(const TensorDict& batch,
                              const SacLossOptions& options,
                              const Context& context) {
  return SacLoss(policy_, q_, target_, log_alpha_, batch, options, context);
}

}  // namespace tandem::internal
