#include "tandem/objectives/heads/ppo_head.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/modules/core/samplers.h"
#include "tandem/objectives/heads/raw_batch.h"
#include "tandem/objectives/heads/raw_results.h"

namespace tandem::internal {
namespace {

// Of one thread's rows.
struct alignas(64) PpoSums {
  double objective = 0;
  double critic = 0;
  double entropy = 0;
  double kl = 0;
  double clipped = 0;
};

class PpoColumns {
 public:
  // Each gradient is multiplied by `weight`.
  PpoColumns(RawBatch& raw, const RawPadding& padding,
             const PpoLossOptions& options, double weight)
      : options_(options),
        padding_(padding),
        scale_(weight / padding.divisor()),
        log_probs_(raw.Column<float>(options.keys.action_log_prob)),
        advantages_(raw.Column<float>(options.keys.advantage)),
        targets_(raw.Column<float>(options.keys.value_target)),
        old_values_(std::isinf(options.value_clip)
                        ? nullptr
                        : raw.Column<float>(options.keys.state_value)) {}

  void Policy(const JointScore& score, Rows rows, plan::Pass& pass,
              PpoSums& total) const {
    const auto low = static_cast<float>(1 - options_.clip_epsilon);
    const auto high = static_cast<float>(1 + options_.clip_epsilon);
    const auto scale = static_cast<float>(scale_);
    const float* log_probs = pass.value(score.log_prob);
    const float* entropies = pass.value(score.entropy);
    float* gradient = pass.gradient(score.log_prob);
    float* by_entropy =
        options_.entropy_coef == 0 ? nullptr : pass.gradient(score.entropy);
    const auto bonus = static_cast<float>(-options_.entropy_coef * scale_);
    PpoSums sums = total;
    for (int64_t i = 0, row = rows.first; i < rows.count; ++i, ++row) {
      if (padding_.IsPadding(row)) continue;
      const float log_ratio = log_probs[i] - log_probs_[row];
      const float ratio = std::exp(log_ratio);
      const float clipped = std::clamp(ratio, low, high);
      const float plain = ratio * advantages_[row];
      const float bound = clipped * advantages_[row];
      sums.objective -= std::min(plain, bound);
      sums.kl += ratio - log_ratio - 1;
      sums.clipped += clipped == ratio ? 0 : 1;
      sums.entropy += entropies[i];
      gradient[i] = plain > bound ? 0 : -plain * scale;
      if (by_entropy != nullptr) by_entropy[i] = bonus;
    }
    total = sums;
  }

  void Value(plan::Slot slot, Rows rows, plan::Pass& pass,
             PpoSums& total) const {
    const auto reach = static_cast<float>(options_.value_clip);
    const auto factor = static_cast<float>(2 * options_.value_coef * scale_);
    const float* values = pass.value(slot);
    float* gradient = pass.gradient(slot);
    double sum = 0;
    for (int64_t i = 0, row = rows.first; i < rows.count; ++i, ++row) {
      if (padding_.IsPadding(row)) continue;
      const float error = values[i] - targets_[row];
      float clipped = error;
      if (old_values_ != nullptr) {
        clipped = std::clamp(values[i], old_values_[row] - reach,
                             old_values_[row] + reach) -
                  targets_[row];
      }
      sum += std::max(error * error, clipped * clipped);
      gradient[i] += clipped * clipped > error * error ? 0 : factor * error;
    }
    total.critic += sum;
  }

 private:
  const PpoLossOptions& options_;
  RawPadding padding_;
  double scale_;
  const float* log_probs_;
  const float* advantages_;
  const float* targets_;
  // Null without value clipping.
  const float* old_values_;
};

TensorDict PpoTerms(const std::vector<PpoSums>& parts, double rows,
                    const PpoLossOptions& options, ScalarTerms& terms) {
  PpoSums all;
  for (const PpoSums& own : parts) {
    all.objective += own.objective;
    all.entropy += own.entropy;
    all.kl += own.kl;
    all.clipped += own.clipped;
    all.critic += own.critic;
  }
  const double loss = all.objective + options.value_coef * all.critic -
                      options.entropy_coef * all.entropy;
  return terms.Of({{"loss", loss / rows},
                   {"loss_objective", all.objective / rows},
                   {"loss_critic", all.critic / rows},
                   {"entropy", all.entropy / rows},
                   {"kl_approx", all.kl / rows},
                   {"clip_fraction", all.clipped / rows}});
}

}  // namespace

std::vector<GeneralPath> PpoHead::Lower(const TensorDict& example,
                                        const PpoLossOptions& options,
                                        const Context& context) {
  TORCH_CHECK(!options.normalize_advantage, "it normalises the advantages");
  plan::Lowering lowering(example, context);
  const JointScore score(lowering, policy_, example, options.keys.action);
  lowering.Restart();
  lowering.Add(value_);
  const Key& key = options.keys.state_value;
  const plan::Slot value = OneForEachRow(lowering, lowering.Read(key), key);
  const auto executor = [&](const std::vector<plan::Slot>& outputs) {
    return std::make_unique<plan::Executor>(lowering.Finish(outputs),
                                            /*trainable=*/true);
  };

  const std::vector<TensorDictModule*> own = LeavesOf(policy_);
  const std::vector<TensorDictModule*> others = LeavesOf(value_);
  if (std::ranges::find_first_of(own, others) != own.end()) {
    networks_.push_back(
        {executor({score.log_prob, score.entropy, value}), score, value});
  } else {
    networks_.push_back(
        {executor({score.log_prob, score.entropy}), score, std::nullopt});
    networks_.push_back({executor({value}), std::nullopt, value});
  }
  std::vector<GeneralPath> general;
  for (const Network& network : networks_)
    plan::AddPaths(network.executor->plan().general, general);
  return general;
}

std::optional<TensorDict> PpoHead::Run(const TensorDict& batch,
                                       const PpoLossOptions& options,
                                       const Context& context, double weight) {
  for (const Network& network : networks_) {
    if (!network.executor->Applies() || !network.executor->feed().Take(batch))
      return std::nullopt;
  }
  const Rows all = plan::RowsOf(batch, context);
  RawBatch raw(batch);
  const RawPadding padding(raw, all.count);
  const PpoColumns columns(raw, padding, options, weight);
  if (!raw.fits()) return std::nullopt;

  // With few rows, the threads are halved between two networks, so that each
  // packs only one. With many, it matters more that all have equal work.
  constexpr int64_t kManyRowsEach = 512;
  const int64_t threads = ComputeThreads();
  const auto count = std::ssize(networks_);
  const bool together = general().empty();
  const bool halved = together && count == 2 && threads % 2 == 0 &&
                      all.count < kManyRowsEach * threads;
  const auto cut_for = [&](const Network& network) {
    return plan::Cut(
        all, 3 * (together ? networks_.front() : network).executor->plan().work,
        halved ? threads / 2 : threads, network.executor->plan().chunk);
  };
  for (const Network& network : networks_) {
    network.executor->feed().Draw(all, context);
    network.executor->Start(cut_for(network));
  }

  std::vector<PpoSums> sums(count * threads);
  const auto run = [&](int64_t i, int64_t part) {
    const Network& network = networks_[i];
    plan::Pass& pass = (*network.executor)[part];
    cut_for(network).RunPart(part, [&](Rows rows) {
      pass.Forward(network.executor->feed(), rows, context);
      if (network.score)
        columns.Policy(*network.score, rows, pass, sums[part * count + i]);
      if (network.value)
        columns.Value(*network.value, rows, pass, sums[part * count + i]);
      pass.Backward();
    });
  };
  if (together) {
    RunInParallel(count * cut_for(networks_.front()).parts(),
                  [&](int64_t task) { run(task % count, task / count); });
  } else {
    for (int64_t i = 0; i < count; ++i) {
      RunInParallel(cut_for(networks_[i]).parts(),
                    [&](int64_t part) { run(i, part); });
    }
  }
  for (const Network& network : networks_) network.executor->AddGradients();
  return PpoTerms(sums, padding.divisor(), options, scalars());
}

TensorDict PpoHead::Reference(const TensorDict& batch,
                              const PpoLossOptions& options,
                              const Context& context) {
  const at::Device device = policy_.device();
  return PpoLossWithSchedules(policy_, value_, batch, options, context,
                              ReadAtEachReplay(options.clip_epsilon, device),
                              ReadAtEachReplay(options.entropy_coef, device));
}

}  // namespace tandem::internal
