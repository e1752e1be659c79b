#include "tandem/objectives/heads/dqn_head.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/objectives/core/run_model.h"
#include "tandem/objectives/heads/raw_batch.h"
#include "tandem/objectives/heads/raw_results.h"

namespace tandem::internal {
namespace {

// In passes through a network, forward or back, for each row.
constexpr int64_t kDqnPasses = 5;

// Of one thread's rows.
struct alignas(64) DqnSums {
  double loss = 0;
  double values = 0;
};

int64_t InBounds(int64_t action, int64_t actions) {
  TORCH_CHECK(action >= 0 && action < actions, "the action ", action,
              " is out of bounds for ", actions, " values");
  return action;
}

}  // namespace

std::vector<GeneralPath> DqnHead::Lower(const TensorDict& example,
                                        const DqnLossOptions& options,
                                        const Context& context) {
  const ObjectiveKeys& keys = options.keys;
  std::vector<GeneralPath> general;
  for (Network* network : {&q_, &target_}) {
    plan::Lowering lowering(example, context);
    lowering.Add(network->module);
    network->values = lowering.Read(keys.action_value);
    network->best = OneForEachRow(lowering, lowering.Read(keys.action),
                                  keys.action, at::kLong);
    TORCH_CHECK(
        lowering.IsVector(
            network->values,
            network == &q_
                ? std::nullopt
                : std::optional(q_.executor->plan().slots[q_.values].width)),
        keys.action_value, " is not one float32 vector for both networks");
    network->executor = std::make_unique<plan::Executor>(
        lowering.Finish({network->values, network->best}), network == &q_);
    plan::AddPaths(network->executor->plan().general, general);
  }
  next_ = std::make_unique<plan::Feed>(q_.executor->plan());
  return general;
}

std::optional<TensorDict> DqnHead::Run(const TensorDict& batch,
                                       const DqnLossOptions& options,
                                       const Context& context, double weight) {
  plan::Executor& q = *q_.executor;
  plan::Executor& target = *target_.executor;
  const TensorDict next = SuccessorsOf(batch, options.mask);
  RawBatch raw(batch);
  const auto* actions = raw.Column<int64_t>(options.keys.action);
  const RawTransitions transitions(raw, options.gamma, options.keys);
  if (!raw.fits() || !q.Applies() || !target.Applies() ||
      !q.feed().Take(batch) || !next_->Take(next) ||
      !target.feed().Take(next)) {
    return std::nullopt;
  }
  const Rows all = plan::RowsOf(batch, context);
  target.feed().Draw(all, context);
  if (options.double_q) next_->Draw(all, context);
  q.feed().Draw(all, context);
  const plan::Cut cut(all, kDqnPasses * q.plan().work, ComputeThreads(),
                      std::max(q.plan().chunk, target.plan().chunk));
  q.Start(cut);
  target.Start(cut);

  const int64_t width = q.plan().slots[q_.values].width;
  const auto count = static_cast<double>(all.count);
  const at::Tensor errors = NewFloats(batch.batch_size());
  auto* const all_errors = errors.data_ptr<float>();
  std::vector<DqnSums> sums(cut.parts());
  cut.Run([&](int64_t part, Rows rows) {
    // Each row's TD target, until its error takes the place.
    float* td_target = all_errors + rows.first;
    {
      const at::NoGradGuard no_grad;
      target[part].Forward(target.feed(), rows, context);
      if (options.double_q) q[part].Forward(*next_, rows, context);
    }
    const int64_t* best = options.double_q
                              ? q[part].value<int64_t>(q_.best)
                              : target[part].value<int64_t>(target_.best);
    const float* future = target[part].value(target_.values);
    for (int64_t i = 0; i < rows.count; ++i) {
      td_target[i] = transitions.Bootstrapped(
          rows.first + i, future[i * width + InBounds(best[i], width)]);
    }

    q[part].Forward(q.feed(), rows, context);
    const float* values = q[part].value(q_.values);
    float* gradient = q[part].gradient(q_.values);
    for (int64_t i = 0, row = rows.first; i < rows.count; ++i, ++row) {
      const int64_t at = i * width + InBounds(actions[row], width);
      const float error = values[at] - td_target[i];
      const float d_loss =
          options.huber ? std::clamp(error, -1.0F, 1.0F) : 2 * error;
      sums[part].loss +=
          transitions.weight(row) *
          (options.huber ? d_loss * (error - d_loss / 2) : error * error);
      sums[part].values += values[at];
      gradient[at] =
          transitions.weight(row) * d_loss * static_cast<float>(weight / count);
      td_target[i] = std::abs(error);
    }
    q[part].Backward();
  });
  q.AddGradients();

  DqnSums total;
  for (const DqnSums& own : sums) {
    total.loss += own.loss;
    total.values += own.values;
  }
  return scalars()
      .Of({{"loss", total.loss / count}, {"q_mean", total.values / count}})
      .Set("td_error", errors);
}

TensorDict DqnHead::Reference(const TensorDict& batch,
                              const DqnLossOptions& options,
                              const Context& context) {
  return DqnLoss(q_.module, target_.module, batch, options, context);
}

}  // namespace tandem::internal
