#include "tandem/objectives/heads/fused_sac_loss.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tandem/kernels/normal.h"
#include "tandem/modules/plan/parallel.h"
#include "tandem/modules/plan/stages.h"
#include "tandem/objectives/heads/fused_network.h"
#include "tandem/objectives/heads/raw_batch.h"
#include "tandem/objectives/heads/raw_results.h"

namespace tandem::internal {
namespace {

// In passes through a network, forward or back, for each row.
constexpr int64_t kSacPasses = 16;

// Two Mlps on the state joined with the action.
struct Critics {
  static std::optional<Critics> In(const TensorDictModule& module,
                                   bool trainable) {
    Stages stages(module);
    const TensorDictModule* join = stages.Take(Stock::kConcatenate);
    if (join == nullptr) return std::nullopt;
    const TensorDictModule* first = stages.Take(Stock::kMlp, join->out_keys());
    const TensorDictModule* second = stages.Take(Stock::kMlp, join->out_keys());
    if (first == nullptr || second == nullptr) return std::nullopt;
    const TensorDictModule* both =
        stages.Take(Stock::kConcatenate,
                    {first->out_keys().front(), second->out_keys().front()});
    if (both == nullptr || !stages.done()) return std::nullopt;
    return Critics{.state = join->in_keys()[0],
                   .action = join->in_keys()[1],
                   .value = both->out_keys().front(),
                   .twins = {FusedNetwork(*first, trainable),
                             FusedNetwork(*second, trainable)}};
  }

  bool Prepare(int64_t rows, int64_t inputs, const ObjectiveKeys& keys) {
    return action == keys.action && value == keys.state_action_value &&
           std::ranges::all_of(twins, [&](FusedNetwork& twin) {
             return twin.Prepare(rows) && twin.inputs() == inputs &&
                    twin.outputs() == 1;
           });
  }

  Key state;
  Key action;
  Key value;
  std::array<FusedNetwork, 2> twins;
};

// All that the threads share, and only read.
struct SacInputs {
  int64_t state_width;
  int64_t action_width;
  // Of the transitions' first states, and of their successors.
  const float* states;
  const float* next_states;
  const float* actions;
  const float* noise;
  const float* next_noise;
  RawTransitions transitions;
  std::span<const kernels::Squash> squashes;
  float alpha;
};

// Over some rows. Every gradient here is that of such a sum, too.
struct SacSums {
  double critic = 0;
  double values = 0;
  double log_prob = 0;
  double least_value = 0;
};

// NaN stays.
float Least(float a, float b) { return a < b || std::isnan(a) ? a : b; }

// One thread's pass over some rows with all five networks.
class alignas(64) SacPart {
 public:
  using Twins = std::array<FusedNetwork::Pass*, 2>;

  void Run(FusedNetwork::Pass& policy, const Twins& critics,
           const Twins& targets, const SacInputs& inputs, int64_t first_row,
           int64_t all_rows, float* errors) {
    in_ = &inputs;
    sums_ = {};
    joined_.resize(FusedNetwork::kBlockRows * width());
    tanh_.resize(FusedNetwork::kBlockRows * inputs.action_width);
    for (FusedNetwork::Pass* pass :
         {&policy, critics[0], critics[1], targets[0], targets[1]}) {
      pass->Start();
    }
    ForEachBlock(first_row, all_rows, [&](int64_t first, int64_t rows) {
      first_ = first;
      rows_ = rows;
      Aim(policy, targets);
      Criticise(critics, errors + first);
      Act(policy, critics);
    });
    for (FusedNetwork::Pass* pass : {&policy, critics[0], critics[1]})
      pass->Finish();
  }

  const SacSums& sums() const { return sums_; }

 private:
  int64_t width() const { return in_->state_width + in_->action_width; }

  // Copies the block's rows of a matrix into these columns of `joined_`.
  void Join(const float* matrix, int64_t column, int64_t columns) {
    for (int64_t i = 0; i < columns; ++i) {
      for (int64_t row = 0; row < rows_; ++row) {
        joined_[row * width() + column + i] =
            matrix[(first_ + row) * columns + i];
      }
    }
  }

  // Joins the states with actions of the policy, and returns its outputs.
  const float* Choose(FusedNetwork::Pass& policy, const float* states,
                      const float* noise) {
    const int64_t size = in_->action_width;
    const float* outputs =
        policy.Forward(states + first_ * in_->state_width, rows_);
    Join(states, 0, in_->state_width);
    for (int64_t row = 0; row < rows_; ++row) {
      log_probs_[row] = 0;
      for (int64_t i = 0; i < size; ++i) {
        const float log_scale =
            std::clamp(outputs[(2 * row + 1) * size + i], kernels::kMinLogScale,
                       kernels::kMaxLogScale);
        const float standard = noise[(first_ + row) * size + i];
        const kernels::Squash::Image image = in_->squashes[i](
            outputs[2 * row * size + i] + std::exp(log_scale) * standard);
        joined_[row * width() + in_->state_width + i] = image.value;
        tanh_[row * size + i] = image.tanh;
        log_probs_[row] +=
            kernels::NormalLogDensity(standard, log_scale) - image.log_slope;
      }
    }
    return outputs;
  }

  void Aim(FusedNetwork::Pass& policy, const Twins& targets) {
    Choose(policy, in_->next_states, in_->next_noise);
    const float* a = targets[0]->Forward(joined_.data(), rows_);
    const float* b = targets[1]->Forward(joined_.data(), rows_);
    for (int64_t row = 0; row < rows_; ++row) {
      wanted_[row] = in_->transitions.Bootstrapped(
          first_ + row, Least(a[row], b[row]) - in_->alpha * log_probs_[row]);
    }
  }

  void Criticise(const Twins& critics, float* errors) {
    Join(in_->states, 0, in_->state_width);
    Join(in_->actions, in_->state_width, in_->action_width);
    std::fill_n(errors, rows_, 0.0F);
    for (FusedNetwork::Pass* critic : critics) {
      const float* values = critic->Forward(joined_.data(), rows_);
      for (int64_t row = 0; row < rows_; ++row) {
        const float error = values[row] - wanted_[row];
        const float weighted = in_->transitions.weight(first_ + row) * error;
        critic->output_gradient()[row] = 2 * weighted;
        errors[row] = -Least(-std::abs(error), -errors[row]);
        sums_.critic += weighted * error;
        sums_.values += values[row];
      }
      critic->Backward();
    }
  }

  void Act(FusedNetwork::Pass& policy, const Twins& critics) {
    const float* outputs = Choose(policy, in_->states, in_->noise);
    const float* a = critics[0]->Forward(joined_.data(), rows_);
    const float* b = critics[1]->Forward(joined_.data(), rows_);
    for (int64_t row = 0; row < rows_; ++row) {
      sums_.log_prob += log_probs_[row];
      sums_.least_value += Least(a[row], b[row]);
      // Equal critics have half each.
      const float own =
          (a[row] < b[row] ? 0.5F : 0) + (a[row] <= b[row] ? 0.5F : 0);
      critics[0]->output_gradient()[row] = -own;
      critics[1]->output_gradient()[row] = own - 1;
    }
    const float* by_a = critics[0]->InputGradient() + in_->state_width;
    const float* by_b = critics[1]->InputGradient() + in_->state_width;

    const int64_t size = in_->action_width;
    for (int64_t row = 0; row < rows_; ++row) {
      for (int64_t i = 0; i < size; ++i) {
        const float tanh = tanh_[row * size + i];
        const float by_action =
            by_a[row * width() + i] + by_b[row * width() + i];
        // In the number before the squash.
        const float slope =
            2 * in_->alpha * tanh +
            by_action * in_->squashes[i].radius() * (1 - tanh * tanh);
        const int64_t at = (2 * row + 1) * size + i;
        const bool clamped = outputs[at] < kernels::kMinLogScale ||
                             outputs[at] > kernels::kMaxLogScale;
        policy.output_gradient()[at - size] = slope;
        policy.output_gradient()[at] =
            clamped ? 0
                    : slope * std::exp(outputs[at]) *
                              in_->noise[(first_ + row) * size + i] -
                          in_->alpha;
      }
    }
    policy.Backward();
  }

  const SacInputs* in_ = nullptr;
  SacSums sums_;
  // The block.
  int64_t first_ = 0;
  int64_t rows_ = 0;
  std::vector<float> joined_;
  std::vector<float> tanh_;
  std::array<float, FusedNetwork::kBlockRows> log_probs_{};
  std::array<float, FusedNetwork::kBlockRows> wanted_{};
};

void DrawNoise(const Context& context, std::span<float> noise) {
  Rng rng = context.NewStream();
  for (float& value : noise)
    value = context.actions == ActionMode::kSample ? rng.Normal() : 0;
}

class SacByHand final : public FusedSacLoss::ByHand {
 public:
  // Null for any other model.
  static std::unique_ptr<ByHand> For(const TensorDictModule& policy,
                                     const TensorDictModule& q,
                                     const TensorDictModule& target,
                                     const at::Tensor& log_alpha) {
    Stages actor(policy);
    const TensorDictModule* head = actor.Take(Stock::kMlp);
    const TensorDictModule* split =
        head == nullptr ? nullptr
                        : actor.Take(Stock::kSplitLocScale, head->out_keys());
    const TensorDictModule* sampler =
        split == nullptr ? nullptr
                         : actor.Take(Stock::kTanhNormal, split->out_keys());
    std::optional<Critics> critics = Critics::In(q, /*trainable=*/true);
    std::optional<Critics> targets = Critics::In(target, /*trainable=*/false);
    if (sampler == nullptr || !actor.done() || !critics || !targets ||
        critics->state != head->in_keys().front() ||
        targets->state != critics->state) {
      return nullptr;
    }
    return std::make_unique<SacByHand>(*head, *sampler, *std::move(critics),
                                       *std::move(targets), log_alpha);
  }

  SacByHand(const TensorDictModule& head, const TensorDictModule& sampler,
            Critics critics, Critics targets, at::Tensor log_alpha)
      : policy_(head, /*trainable=*/true),
        squashes_(SquashesOf(sampler)),
        critics_(std::move(critics)),
        targets_(std::move(targets)),
        next_state_(Key("next") / policy_.in_key()),
        log_alpha_(std::move(log_alpha)) {}

  std::optional<LossPass> Run(const TensorDict& batch,
                              const SacLossOptions& options,
                              const Context& context) override {
    RawBatch raw(batch);
    const int64_t rows = raw.rows();
    if (!IsDense<float>(log_alpha_) || log_alpha_.dim() != 0 ||
        IsHooked(log_alpha_) || !Prepare(rows, options.keys)) {
      return std::nullopt;
    }
    const int64_t size = policy_.outputs() / 2;
    noise_.resize(2 * rows * size);
    const SacInputs inputs = {
        .state_width = policy_.inputs(),
        .action_width = size,
        .states = raw.Matrix(policy_.in_key(), policy_.inputs()),
        .next_states = raw.Matrix(next_state_, policy_.inputs()),
        .actions = raw.Matrix(options.keys.action, size),
        .noise = noise_.data() + rows * size,
        .next_noise = noise_.data(),
        .transitions = {raw, options.gamma, options.keys},
        .squashes = squashes_,
        .alpha = std::exp(*log_alpha_.const_data_ptr<float>())};
    if (!raw.fits() || std::ssize(squashes_) != size) return std::nullopt;
    DrawNoise(context, std::span(noise_).first(rows * size));
    DrawNoise(context, std::span(noise_).last(rows * size));

    const at::Tensor errors = NewFloats({rows});
    const SacSums means = RunParts(inputs, rows, errors.data_ptr<float>());
    const double actor = inputs.alpha * means.log_prob - means.least_value;
    const double surplus = -means.log_prob - options.target_entropy.value_or(
                                                 -static_cast<double>(size));
    const double temperature = *log_alpha_.const_data_ptr<float>() * surplus;
    return LossPass{
        ScalarTerms({{"loss", means.critic + actor + temperature},
                     {"loss_critic", means.critic},
                     {"loss_actor", actor},
                     {"loss_alpha", temperature},
                     {"alpha", inputs.alpha},
                     {"entropy", -means.log_prob},
                     {"q_mean", means.values / 2}})
            .Set("td_error", errors),
        [this, rows, slope = static_cast<float>(surplus)](double weight) {
          AddGradient(log_alpha_, &slope, weight);
          for (const FusedNetwork* network :
               {&policy_, &critics_.twins.front(), &critics_.twins.back()}) {
            network->AddGradients(weight / static_cast<double>(rows));
          }
        }};
  }

 private:
  bool Prepare(int64_t rows, const ObjectiveKeys& keys) {
    if (!policy_.Prepare(rows) || policy_.outputs() % 2 != 0) return false;
    const int64_t inputs = policy_.inputs() + policy_.outputs() / 2;
    return critics_.Prepare(rows, inputs, keys) &&
           targets_.Prepare(rows, inputs, keys);
  }

  // Returns the means.
  SacSums RunParts(const SacInputs& inputs, int64_t rows, float* errors) {
    const RowParts parts(rows, kSacPasses * policy_.work(), ComputeThreads());
    parts_.resize(parts.count());
    policy_.ReservePasses(parts.count());
    for (Critics* critics : {&critics_, &targets_}) {
      for (FusedNetwork& twin : critics->twins)
        twin.ReservePasses(parts.count());
    }
    parts.Run([&](int64_t part, int64_t first, int64_t own_rows) {
      const auto passes = [part](Critics& critics) {
        return SacPart::Twins{&critics.twins[0][part], &critics.twins[1][part]};
      };
      parts_[part].Run(policy_[part], passes(critics_), passes(targets_),
                       inputs, first, own_rows, errors);
    });
    SacSums means;
    const auto count = static_cast<double>(rows);
    for (const SacPart& part : parts_) {
      means.critic += part.sums().critic / count;
      means.values += part.sums().values / count;
      means.log_prob += part.sums().log_prob / count;
      means.least_value += part.sums().least_value / count;
    }
    return means;
  }

  FusedNetwork policy_;
  std::vector<kernels::Squash> squashes_;
  Critics critics_;
  Critics targets_;
  Key next_state_;
  at::Tensor log_alpha_;
  std::vector<float> noise_;
  std::vector<SacPart> parts_;
};

}  // namespace

FusedSacLoss::FusedSacLoss(TensorDictModule& policy, TensorDictModule& q,
                           TensorDictModule& target,
                           const at::Tensor& log_alpha)
    : FusedLoss(SacByHand::For(policy, q, target, log_alpha),
                std::bind_front(SacLoss, std::ref(policy), std::ref(q),
                                std::ref(target), log_alpha)) {}

}  // namespace tandem::internal
