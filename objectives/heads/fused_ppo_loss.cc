#include "tandem/objectives/heads/fused_ppo_loss.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/kernels/normal.h"
#include "tandem/kernels/softmax.h"
#include "tandem/modules/plan/parallel.h"
#include "tandem/modules/plan/stages.h"
#include "tandem/objectives/heads/fused_network.h"
#include "tandem/objectives/heads/raw_batch.h"
#include "tandem/objectives/heads/raw_results.h"

namespace tandem::internal {
namespace {

static_assert(FusedNetwork::kBlockRows <= kernels::Softmax::kMaxRows);

// Over some rows. Every gradient here is that of such a sum, too.
struct PpoSums {
  double objective = 0;
  double critic = 0;
  double entropy = 0;
  double kl = 0;
  double clipped = 0;
};

struct PpoInputs {
  const float* policy_input;
  const float* value_input;
  // Either the first, or the other two.
  const int64_t* indices;
  const float* controls;
  const float* log_scales;

  const float* log_probs;
  const float* advantages;
  const float* targets;
  // Null without value clipping.
  const float* old_values;
};

// One thread's pass over some rows with the policy.
class alignas(64) PolicyPart {
 public:
  void Run(FusedNetwork& network, int64_t part, const PpoInputs& inputs,
           const PpoLossOptions& options, int64_t first_row, int64_t all_rows) {
    inputs_ = &inputs;
    width_ = network.outputs();
    low_ = static_cast<float>(1 - options.clip_epsilon);
    high_ = static_cast<float>(1 + options.clip_epsilon);
    entropy_coef_ = static_cast<float>(options.entropy_coef);
    sums_ = {};
    scale_gradient_.assign(width_, 0);

    FusedNetwork::Pass& pass = network[part];
    pass.Start();
    ForEachBlock(first_row, all_rows, [&](int64_t first, int64_t rows) {
      const float* outputs =
          pass.Forward(inputs.policy_input + first * network.inputs(), rows);
      if (inputs.indices != nullptr) {
        Categorical(outputs, first, rows, pass.output_gradient());
      } else {
        Normal(outputs, first, rows, pass.output_gradient());
      }
      pass.Backward();
    });
    pass.Finish();
  }

  const PpoSums& sums() const { return sums_; }
  const float* scale_gradient() const { return scale_gradient_.data(); }

 private:
  // Returns the loss's slope in the row's log-probability.
  float Surrogate(int64_t row, float log_prob) {
    const float log_ratio = log_prob - inputs_->log_probs[row];
    const float ratio = std::exp(log_ratio);
    const float clipped = std::clamp(ratio, low_, high_);
    const float plain = ratio * inputs_->advantages[row];
    const float bound = clipped * inputs_->advantages[row];
    sums_.objective -= std::min(plain, bound);
    sums_.kl += ratio - log_ratio - 1;
    sums_.clipped += clipped == ratio ? 0 : 1;
    return plain > bound ? 0 : -plain;
  }

  void Categorical(const float* logits, int64_t first, int64_t rows,
                   float* gradient) {
    softmax_.Take(logits, rows, width_);
    for (int64_t row = 0; row < rows; ++row, gradient += width_) {
      const int64_t action = inputs_->indices[first + row];
      const float slope =
          Surrogate(first + row, softmax_.log_probability(row, action));
      // Finite, or a category that cannot be drawn would give 0 times infinity.
      const auto logarithm = [&](int64_t i) {
        return std::max(softmax_.log_probability(row, i), -1e4F);
      };
      float entropy = 0;
      for (int64_t i = 0; i < width_; ++i)
        entropy -= softmax_.probability(row, i) * logarithm(i);
      sums_.entropy += entropy;
      for (int64_t i = 0; i < width_; ++i) {
        gradient[i] = softmax_.probability(row, i) *
                      (entropy_coef_ * (logarithm(i) + entropy) - slope);
      }
      gradient[action] += slope;
    }
  }

  void Normal(const float* loc, int64_t first, int64_t rows, float* gradient) {
    const float* log_scales = inputs_->log_scales;
    precisions_.resize(width_);
    float entropy = 0;
    for (int64_t i = 0; i < width_; ++i) {
      precisions_[i] = std::exp(-log_scales[i]);
      entropy += log_scales[i] + kernels::kHalfLogTwoPi + 0.5F;
    }
    for (int64_t row = first; row < first + rows;
         ++row, loc += width_, gradient += width_) {
      const auto standard = [&](int64_t i) {
        return (inputs_->controls[row * width_ + i] - loc[i]) * precisions_[i];
      };
      float log_prob = 0;
      for (int64_t i = 0; i < width_; ++i)
        log_prob += kernels::NormalLogDensity(standard(i), log_scales[i]);
      const float slope = Surrogate(row, log_prob);
      sums_.entropy += entropy;
      for (int64_t i = 0; i < width_; ++i) {
        const float z = standard(i);
        gradient[i] = slope * z * precisions_[i];
        scale_gradient_[i] += slope * (z * z - 1) - entropy_coef_;
      }
    }
  }

  const PpoInputs* inputs_ = nullptr;
  int64_t width_ = 0;
  float low_ = 0;
  float high_ = 0;
  float entropy_coef_ = 0;
  PpoSums sums_;
  kernels::Softmax softmax_;
  std::vector<float> precisions_;
  std::vector<float> scale_gradient_;
};

// Likewise with the value. Returns the sum of its losses.
double RunValue(FusedNetwork& network, int64_t part, const PpoInputs& inputs,
                const PpoLossOptions& options, int64_t first_row,
                int64_t all_rows) {
  const auto reach = static_cast<float>(options.value_clip);
  const auto slope = static_cast<float>(2 * options.value_coef);
  double sum = 0;
  FusedNetwork::Pass& pass = network[part];
  pass.Start();
  ForEachBlock(first_row, all_rows, [&](int64_t first, int64_t rows) {
    const float* values =
        pass.Forward(inputs.value_input + first * network.inputs(), rows);
    for (int64_t row = 0; row < rows; ++row) {
      const float target = inputs.targets[first + row];
      const float error = values[row] - target;
      float clipped = error;
      if (inputs.old_values != nullptr) {
        const float old = inputs.old_values[first + row];
        clipped = std::clamp(values[row], old - reach, old + reach) - target;
      }
      sum += std::max(error * error, clipped * clipped);
      pass.output_gradient()[row] =
          clipped * clipped > error * error ? 0 : slope * error;
    }
    pass.Backward();
  });
  pass.Finish();
  return sum;
}

class PpoByHand final : public FusedPpoLoss::ByHand {
 public:
  // Null for any other model.
  static std::unique_ptr<ByHand> For(const TensorDictModule& policy,
                                     const TensorDictModule& value) {
    Stages actor(policy);
    Stages critic(value);
    const TensorDictModule* head = actor.Take(Stock::kMlp);
    const TensorDictModule* value_head = critic.Take(Stock::kMlp);
    if (head == nullptr || value_head == nullptr) return nullptr;
    const Key& output = head->out_keys().front();
    const TensorDictModule* scale = actor.Take(Stock::kLearnedScale, {output});
    const TensorDictModule* sampler =
        scale == nullptr
            ? actor.Take(Stock::kCategorical, {output})
            : actor.Take(Stock::kNormal, {output, scale->out_keys().front()});
    if (sampler == nullptr || !actor.done() || !critic.done()) return nullptr;
    return std::make_unique<PpoByHand>(*head, scale, *value_head);
  }

  PpoByHand(const TensorDictModule& head, const TensorDictModule* scale,
            const TensorDictModule& value_head)
      : policy_(head, /*trainable=*/true),
        value_(value_head, /*trainable=*/true),
        scale_(scale) {}

  std::optional<LossPass> Run(const TensorDict& batch,
                              const PpoLossOptions& options,
                              const Context& /*context*/) override {
    RawBatch raw(batch);
    const int64_t rows = raw.rows();
    if (options.normalize_advantage || !policy_.Prepare(rows) ||
        !value_.Prepare(rows) || value_.outputs() != 1 ||
        value_.out_key() != options.keys.state_value) {
      return std::nullopt;
    }
    const PpoInputs inputs = Read(raw, options);
    if (!raw.fits() || (scale_ != nullptr && (inputs.log_scales == nullptr ||
                                              IsHooked(log_scale())))) {
      return std::nullopt;
    }

    // With few rows, the threads are halved between the networks, so that each
    // packs only one. With many, it matters more that all have equal work.
    constexpr int64_t kManyRowsEach = 512;
    const int64_t threads = ComputeThreads();
    const bool halved = threads % 2 == 0 && rows < kManyRowsEach * threads;
    const RowParts parts(rows, 3 * policy_.work(),
                         halved ? threads / 2 : threads);
    policy_.ReservePasses(parts.count());
    value_.ReservePasses(parts.count());
    policy_parts_.resize(parts.count());
    value_sums_.resize(parts.count());
    RunInParallel(2 * parts.count(), [&](int64_t task) {
      const int64_t part = task / 2;
      if (task % 2 == 0) {
        policy_parts_[part].Run(policy_, part, inputs, options,
                                parts.first(part), parts.size(part));
      } else {
        value_sums_[part] = RunValue(value_, part, inputs, options,
                                     parts.first(part), parts.size(part));
      }
    });
    return LossPass{Terms(static_cast<double>(rows), options),
                    [this, rows](double weight) {
                      AddGradients(weight / static_cast<double>(rows));
                    }};
  }

 private:
  const at::Tensor& log_scale() const {
    return PartsOf(*scale_).tensors.front().value;
  }

  PpoInputs Read(RawBatch& raw, const PpoLossOptions& options) const {
    const ObjectiveKeys& keys = options.keys;
    const int64_t width = policy_.outputs();
    const bool discrete = scale_ == nullptr;
    return {.policy_input = raw.Matrix(policy_.in_key(), policy_.inputs()),
            .value_input = raw.Matrix(value_.in_key(), value_.inputs()),
            .indices = discrete ? raw.Indices(keys.action, width) : nullptr,
            .controls = discrete ? nullptr : raw.Matrix(keys.action, width),
            .log_scales = discrete ? nullptr : LogScalesOf(*scale_, width),
            .log_probs = raw.Column<float>(keys.action_log_prob),
            .advantages = raw.Column<float>(keys.advantage),
            .targets = raw.Column<float>(keys.value_target),
            .old_values = std::isinf(options.value_clip)
                              ? nullptr
                              : raw.Column<float>(keys.state_value)};
  }

  TensorDict Terms(double rows, const PpoLossOptions& options) const {
    PpoSums all;
    for (size_t part = 0; part < policy_parts_.size(); ++part) {
      const PpoSums& own = policy_parts_[part].sums();
      all.objective += own.objective;
      all.entropy += own.entropy;
      all.kl += own.kl;
      all.clipped += own.clipped;
      all.critic += value_sums_[part];
    }
    const double loss = all.objective + options.value_coef * all.critic -
                        options.entropy_coef * all.entropy;
    return ScalarTerms({{"loss", loss / rows},
                        {"loss_objective", all.objective / rows},
                        {"loss_critic", all.critic / rows},
                        {"entropy", all.entropy / rows},
                        {"kl_approx", all.kl / rows},
                        {"clip_fraction", all.clipped / rows}});
  }

  void AddGradients(double weight) const {
    policy_.AddGradients(weight);
    value_.AddGradients(weight);
    if (scale_ == nullptr) return;
    for (const PolicyPart& part : policy_parts_) {
      AddGradient(log_scale(), part.scale_gradient(), weight);
    }
  }

  FusedNetwork policy_;
  FusedNetwork value_;
  // Null if the action is a category.
  const TensorDictModule* scale_;
  std::vector<PolicyPart> policy_parts_;
  std::vector<double> value_sums_;
};

}  // namespace

FusedPpoLoss::FusedPpoLoss(TensorDictModule& policy, TensorDictModule& value)
    : FusedLoss(PpoByHand::For(policy, value),
                std::bind_front(PpoLoss, std::ref(policy), std::ref(value))) {}

}  // namespace tandem::internal
