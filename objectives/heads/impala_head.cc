#include "tandem/objectives/heads/impala_head.h"

#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/objectives/core/traces.h"
#include "tandem/objectives/heads/raw_batch.h"
#include "tandem/objectives/heads/raw_results.h"
#include "tandem/objectives/heads/scores.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {

std::vector<GeneralPath> ImpalaHead::Lower(const TensorDict& example,
                                           const ImpalaLossOptions& options,
                                           const Context& context) {
  const ObjectiveKeys& keys = options.vtrace.keys;
  plan::Lowering lowering(example, context);
  const JointScore score(lowering, policy_, example, keys.action);
  lowering.Restart();
  lowering.Add(value_);
  successors_ = std::make_unique<ValuePass>(value_, keys.state_value);
  std::vector<plan::Slot> slots = {log_prob_ = score.log_prob,
                                   entropy_ = score.entropy};
  for (const Key& key : successors_->outputs())
    outputs_.emplace_back(key, slots.emplace_back(lowering.Read(key)));
  OneForEachRow(lowering, outputs_.front().second, keys.state_value);
  executor_ = std::make_unique<plan::Executor>(lowering.Finish(slots),
                                               /*trainable=*/true);
  return executor_->plan().general;
}

std::optional<TensorDict> ImpalaHead::Run(const TensorDict& batch,
                                          const ImpalaLossOptions& options,
                                          const Context& context,
                                          double weight) {
  const ObjectiveKeys& keys = options.vtrace.keys;
  RawBatch raw(batch);
  const auto* collected = raw.Column<float>(keys.action_log_prob);
  const Rows rows = plan::RowsOf(batch, context);
  const RawPadding padding(raw, rows.count);
  if (!raw.fits() || !executor_->Applies() || !executor_->feed().Take(batch))
    return std::nullopt;
  executor_->feed().Draw(rows, context);
  executor_->Start(
      {rows, executor_->plan().work, ComputeThreads(), plan::kAllRows});
  plan::Pass& pass = (*executor_)[0];
  pass.Forward(executor_->feed(), rows, context);

  TensorDict now(batch.batch_size());
  for (const auto& [key, slot] : outputs_) {
    const plan::SlotInfo& info = executor_->plan().slots[slot];
    now.Set(key, at::from_blob(const_cast<char*>(pass.value<char>(slot)),
                               ReplacePrefix(info.shape, 0, batch.batch_size()),
                               info.dtype));
  }
  const float* log_probs = pass.value(log_prob_);
  const at::Tensor log_ratio = NewFloats(batch.batch_size());
  auto* shifts = log_ratio.data_ptr<float>();
  std::transform(log_probs, log_probs + rows.count, collected, shifts,
                 std::minus());
  const auto [targets, traced] =
      RunVTrace(batch, now, successors_->Next(batch, now, context), log_ratio,
                options.vtrace);

  const auto count = padding.divisor();
  const auto* advantages = traced.advantage.const_data_ptr<double>();
  // The target less the value.
  const auto* corrections = traced.correction.const_data_ptr<double>();
  float* by_log_prob = pass.gradient(log_prob_);
  float* by_value = pass.gradient(outputs_.front().second);
  float* by_entropy =
      options.entropy_coef == 0 ? nullptr : pass.gradient(entropy_);
  double objective = 0;
  double critic = 0;
  double entropy = 0;
  double kl = 0;
  for (int64_t row = 0; row < rows.count; ++row) {
    if (padding.IsPadding(row)) continue;
    objective -= advantages[row] * log_probs[row];
    critic += corrections[row] * corrections[row];
    entropy += pass.value(entropy_)[row];
    kl += std::exp(shifts[row]) - shifts[row] - 1;
    by_log_prob[row] = static_cast<float>(-advantages[row] * weight / count);
    by_value[row] = static_cast<float>(-2 * options.value_coef *
                                       corrections[row] * weight / count);
    if (by_entropy != nullptr) {
      by_entropy[row] =
          static_cast<float>(-options.entropy_coef * weight / count);
    }
  }
  pass.Backward();
  executor_->AddGradients();
  return scalars()
      .Of({{"loss", (objective + options.value_coef * critic -
                     options.entropy_coef * entropy) /
                        count},
           {"loss_objective", objective / count},
           {"loss_critic", critic / count},
           {"entropy", entropy / count},
           {"kl_approx", kl / count}})
      .Set("value_target", targets)
      .Set("value_error", traced.correction);
}

TensorDict ImpalaHead::Reference(const TensorDict& batch,
                                 const ImpalaLossOptions& options,
                                 const Context& context) {
  return ImpalaLossWithTargets(
      policy_, value_, batch, options, context,
      ReadAtEachReplay(options.entropy_coef, policy_.device()));
}

}  // namespace tandem::internal
