#include "tandem/objectives/core/traces.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/full_like.h>

#include "tandem/modules/core/scan.h"
#include "tandem/objectives/core/per_row.h"

namespace tandem::internal {

namespace {

// The same recursion in whole-tensor operators, which wait for nothing.
Traced ScanTrace(const Trace& trace, const at::Tensor& rewards,
                 const at::Tensor& dones, const at::Tensor& terminations) {
  const auto times = [](const at::Tensor& x, const at::Tensor& weights) {
    return weights.defined() ? x.mul(weights) : x;
  };
  const at::Tensor error =
      rewards.add(trace.next_values.masked_fill(terminations, 0), trace.gamma)
          .sub(trace.values);
  const at::Tensor kept =
      times(at::full_like(error, trace.gamma * trace.lambda), trace.c)
          .masked_fill(dones, 0);
  const at::Tensor correction =
      LinearScan(kept.flip(-1), times(error, trace.rho).flip(-1), -1).flip(-1);
  const at::Tensor later = at::constant_pad_nd(correction.slice(-1, 1), {0, 1})
                               .masked_fill(dones, 0);
  return {correction, times(error.add(later, trace.gamma), trace.rho)};
}

}  // namespace

Traced RunTrace(const TensorDict& rollout, const Trace& trace,
                const ObjectiveKeys& keys) {
  const at::Device device = trace.values.device();
  const at::Tensor rewards = Column(rollout, keys.reward, at::kDouble, device);
  const at::Tensor dones = Column(rollout, keys.done, at::kBool, device);
  const at::Tensor terminations =
      Column(rollout, keys.terminated, at::kBool, device);
  if (!device.is_cpu() && rewards.numel() > 0)
    return ScanTrace(trace, rewards, dones, terminations);
  Traced result = {at::empty_like(rewards), at::empty_like(rewards)};

  const auto numbers = [](const at::Tensor& column) {
    return column.defined() ? column.data_ptr<double>() : nullptr;
  };
  const double* value = numbers(trace.values);
  const double* next_value = numbers(trace.next_values);
  const double* rho = numbers(trace.rho);
  const double* c = numbers(trace.c);
  const double* reward = numbers(rewards);
  const auto* done = dones.const_data_ptr<bool>();
  const auto* terminated = terminations.const_data_ptr<bool>();
  auto* correction = result.correction.data_ptr<double>();
  auto* advantage = result.advantage.data_ptr<double>();
  const int64_t steps = rollout.batch_size().back();
  for (int64_t start = 0; start < rewards.numel(); start += steps) {
    for (int64_t i = start + steps - 1; i >= start; --i) {
      const double later =
          done[i] || i + 1 == start + steps ? 0 : correction[i + 1];
      const double error = reward[i] +
                           (terminated[i] ? 0 : trace.gamma * next_value[i]) -
                           value[i];
      const double own = rho == nullptr ? 1 : rho[i];
      correction[i] = own * error + trace.gamma * trace.lambda *
                                        (c == nullptr ? 1 : c[i]) * later;
      advantage[i] = own * (error + trace.gamma * later);
    }
  }
  return result;
}

Trace TraceOf(const TensorDict& now, const TensorDict& next, double gamma,
              double lambda, const ObjectiveKeys& keys) {
  TORCH_CHECK(gamma >= 0 && gamma <= 1 && lambda >= 0 && lambda <= 1,
              "gamma and lambda must lie from 0 to 1, but are ", gamma, " and ",
              lambda);
  const at::Device device = now.Get(keys.state_value).device();
  return {.values = Column(now, keys.state_value, at::kDouble, device),
          .next_values = Column(next, keys.state_value, at::kDouble, device),
          .gamma = gamma,
          .lambda = lambda};
}

VTraced RunVTrace(const TensorDict& rollout, const TensorDict& now,
                  const TensorDict& next, const at::Tensor& log_ratio,
                  const VTraceOptions& options) {
  const auto& [gamma, lambda, max_rho, max_c, keys] = options;
  Trace trace = TraceOf(now, next, gamma, lambda, keys);
  TORCH_CHECK(max_rho > 0 && max_c > 0,
              "max_rho and max_c must be positive, but are ", max_rho, " and ",
              max_c);
  const at::Tensor ratio =
      log_ratio.detach().to(trace.values.options()).contiguous().exp();
  trace.rho = ratio.clamp_max(max_rho);
  trace.c = ratio.clamp_max(max_c);
  const Traced traced = RunTrace(rollout, trace, keys);
  return {traced.correction.add(trace.values), traced};
}

void CheckHasTime(const TensorDict& rollout) {
  TORCH_CHECK(rollout.batch_dims() > 0,
              "a value estimate needs a rollout whose last batch dim is time");
}

}  // namespace tandem::internal
