#include "tandem/objectives/value_estimators.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/pow.h>

#include <algorithm>
#include <cmath>

#include "tandem/objectives/core/per_row.h"
#include "tandem/objectives/core/run_model.h"
#include "tandem/objectives/core/traces.h"
#include "tandem/objectives/core/value_pass.h"

namespace tandem {
namespace {

using internal::Column;
using internal::Trace;

// The value module's view of a rollout.
struct Valued {
  Valued(TensorDictModule& value, const TensorDict& rollout,
         const ObjectiveKeys& keys, const Context& context) {
    internal::CheckHasTime(rollout);
    internal::ValuePass pass(value, keys.state_value);
    now = pass.Now(rollout, context);
    next = pass.Next(rollout, now, context);
  }

  TensorDict now;
  TensorDict next;
};

void Write(TensorDict& rollout, const TensorDict& now, const at::Tensor& target,
           const at::Tensor& advantage, const ObjectiveKeys& keys) {
  const at::Tensor values = internal::OnePerRow(now, keys.state_value);
  rollout.Set(keys.state_value, values.unsqueeze(-1))
      .Set(keys.value_target, target.to(values.options()).unsqueeze(-1))
      .Set(keys.advantage, advantage.to(values.options()).unsqueeze(-1));
}

// For each step, the n that start with it.
struct Spans {
  // Of the last, among all steps of the rollout in row-major order.
  at::Tensor last;
  at::Tensor steps;
  at::Tensor reward;
};

// In whole-tensor operators, which wait for nothing.
Spans SpansOnDevice(const at::Tensor& rewards, const at::Tensor& dones,
                    const NStepOptions& options) {
  const at::Tensor first =
      at::arange(rewards.numel(), rewards.options().dtype(at::kLong));
  const int64_t length = rewards.size(-1);
  const at::Tensor ends =
      dones.flatten().logical_or(first.remainder(length).eq(length - 1));
  at::Tensor last = first;
  at::Tensor sums = rewards.flatten();
  for (int64_t k = 1; k < std::min(options.steps, length); ++k) {
    const at::Tensor ended = ends.index_select(0, last);
    last = last.add(ended.logical_not());
    sums =
        sums.add(rewards.flatten().index_select(0, last).masked_fill(ended, 0),
                 std::pow(options.gamma, k));
  }
  return {last, last.sub(first).add(1).view_as(rewards), sums.view_as(rewards)};
}

Spans SpansOf(const TensorDict& rollout, const NStepOptions& options) {
  internal::CheckHasTime(rollout);
  TORCH_CHECK(options.steps >= 1 && options.gamma >= 0 && options.gamma <= 1,
              "an n-step return cannot have ", options.steps,
              " steps and gamma ", options.gamma);
  const at::Device device = rollout.Get(options.keys.reward).device();
  const at::Tensor rewards =
      Column(rollout, options.keys.reward, at::kDouble, device);
  const at::Tensor dones =
      Column(rollout, options.keys.done, at::kBool, device);
  if (!device.is_cpu()) return SpansOnDevice(rewards, dones, options);
  Spans spans = {at::empty({rewards.numel()}, at::kLong),
                 at::empty(rewards.sizes(), at::kLong),
                 at::empty_like(rewards)};
  const auto* reward = rewards.const_data_ptr<double>();
  const auto* done = dones.const_data_ptr<bool>();
  auto* lasts = spans.last.data_ptr<int64_t>();
  auto* counts = spans.steps.data_ptr<int64_t>();
  auto* sums = spans.reward.data_ptr<double>();
  const int64_t length = rollout.batch_size().back();
  for (int64_t first = 0; first < rewards.numel(); ++first) {
    int64_t last = first;
    double discount = 1;
    sums[first] = reward[first];
    while (last - first + 1 < options.steps && !done[last] &&
           (last + 1) % length != 0) {
      discount *= options.gamma;
      sums[first] += discount * reward[++last];
    }
    lasts[first] = last;
    counts[first] = last - first + 1;
  }
  return spans;
}

at::Tensor AtLast(const at::Tensor& leaf, const Spans& spans) {
  return leaf.flatten(0, spans.steps.dim() - 1)
      .index_select(0, spans.last.to(leaf.device()))
      .view(leaf.sizes());
}

}  // namespace

void Td0(TensorDictModule& value, TensorDict& rollout,
         const Td0Options& options, const Context& context) {
  Gae(value, rollout,
      {.gamma = options.gamma, .lambda = 0, .keys = options.keys}, context);
}

void NStep(TensorDictModule& value, TensorDict& rollout,
           const NStepOptions& options, const Context& context) {
  const ObjectiveKeys& keys = options.keys;
  const Spans spans = SpansOf(rollout, options);
  const Valued valued(value, rollout, options.keys, context);
  const at::Device device = spans.reward.device();
  const at::Tensor future =
      Column(valued.next, keys.state_value, at::kDouble, device)
          .masked_fill(Column(rollout, keys.terminated, at::kBool, device), 0);
  const at::Tensor target =
      spans.reward.addcmul(AtLast(future, spans),
                           at::pow(options.gamma, spans.steps.to(at::kDouble)));
  Write(rollout, valued.now, target,
        target.sub(Column(valued.now, keys.state_value, at::kDouble, device)),
        keys);
}

TensorDict NStepTransitions(const TensorDict& rollout,
                            const NStepOptions& options) {
  const ObjectiveKeys& keys = options.keys;
  const Spans spans = SpansOf(rollout, options);
  const at::Tensor reward = rollout.Get(keys.reward);
  TensorDict result = rollout.ShallowCopy();
  result.Set("next",
             rollout.GetNested("next").Apply(
                 [&](const at::Tensor& leaf) { return AtLast(leaf, spans); }));
  for (const Key& flag : {keys.done, keys.terminated})
    result.Set(flag, AtLast(rollout.Get(flag), spans));
  return result
      .Set(keys.reward, spans.reward.to(reward.options()).view(reward.sizes()))
      .Set(keys.steps_to_next, spans.steps.to(reward.device()).unsqueeze(-1));
}

void TdLambda(TensorDictModule& value, TensorDict& rollout,
              const LambdaOptions& options, const Context& context) {
  const Valued valued(value, rollout, options.keys, context);
  Trace trace = internal::TraceOf(valued.now, valued.next, options.gamma,
                                  options.lambda, options.keys);
  const at::Tensor values = trace.values;
  // The lambda-return knows a state only as the successor of the step before.
  trace.values = trace.next_values.roll(1, -1).nan_to_num(0, 0, 0).contiguous();
  const at::Tensor target = internal::RunTrace(rollout, trace, options.keys)
                                .correction.add(trace.values);
  Write(rollout, valued.now, target, target.sub(values), options.keys);
}

void Gae(TensorDictModule& value, TensorDict& rollout,
         const LambdaOptions& options, const Context& context) {
  const Valued valued(value, rollout, options.keys, context);
  const Trace trace = internal::TraceOf(valued.now, valued.next, options.gamma,
                                        options.lambda, options.keys);
  const at::Tensor advantage =
      internal::RunTrace(rollout, trace, options.keys).correction;
  Write(rollout, valued.now, advantage.add(trace.values), advantage,
        options.keys);
}

void VTrace(TensorDictModule& policy, TensorDictModule& value,
            TensorDict& rollout, const VTraceOptions& options,
            const Context& context) {
  const ObjectiveKeys& keys = options.keys;
  internal::CheckHasTime(rollout);
  const at::NoGradGuard no_grad;
  const internal::ActorCriticOutputs pass =
      internal::RunActorCritic(policy, value, rollout, keys.action, context);
  const auto [targets, traced] = internal::RunVTrace(
      rollout, pass.data,
      internal::ValuePass(value, keys.state_value)
          .Next(rollout, pass.data, context),
      pass.log_prob.sub(internal::OnePerRow(rollout, keys.action_log_prob)),
      options);
  Write(rollout, pass.data, targets, traced.advantage, keys);
}

}  // namespace tandem
