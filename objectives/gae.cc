#include "tandem/objectives/gae.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty_like.h>

#include "tandem/tensordict/layout.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem {
namespace {

// The recursion is a loop over single numbers, which the CPU does best whatever
// the device.
at::Tensor HostColumn(const TensorDict& data, const Key& key,
                      at::ScalarType dtype) {
  const at::Tensor tensor = data.Get(key);
  const c10::DimVector shape =
      internal::ReplacePrefix({1}, 0, data.batch_size());
  TORCH_CHECK(tensor.sizes() == at::IntArrayRef(shape), "GAE needs ", key,
              " to have the shape ", at::IntArrayRef(shape), ", not ",
              tensor.sizes());
  return tensor.cpu().to(dtype).contiguous();
}

// Single steps go in with one batch dim, the only form that every stock layer
// takes.
TensorDict Evaluated(TensorDictModule& value, const TensorDict& data,
                     const Context& context) {
  const TensorDict inputs = data.Select(value.in_keys(), /*strict=*/false);
  if (context.time == TimeMode::kSequence)
    return value.Forward(inputs, context);
  return Reshape(
      value.Forward(Flatten(inputs), context).Select(value.out_keys()),
      data.batch_size());
}

}  // namespace

void Gae(TensorDictModule& value, TensorDict& rollout,
         const GaeOptions& options, const Context& context) {
  TORCH_CHECK(rollout.batch_dims() > 0,
              "GAE needs a rollout whose last batch dim is time");
  const at::NoGradGuard no_grad;
  const TensorDict now = Evaluated(value, rollout, context);
  // The successors are no sequence: an episode's last is followed by the next
  // one's second.
  TensorDict successors = rollout.GetNested("next").ShallowCopy();
  for (const auto& [key, spec] : value.state_spec().Leaves())
    successors.Set(key, now.Get(Key("next") / key));
  Context single = context;
  single.time = TimeMode::kStep;
  const TensorDict next = Evaluated(value, successors, single);

  const at::Tensor values = HostColumn(now, "state_value", at::kDouble);
  const at::Tensor next_values = HostColumn(next, "state_value", at::kDouble);
  const at::Tensor rewards =
      HostColumn(rollout, {"next", "reward"}, at::kDouble);
  const at::Tensor dones = HostColumn(rollout, {"next", "done"}, at::kBool);
  const at::Tensor terminations =
      HostColumn(rollout, {"next", "terminated"}, at::kBool);
  const at::Tensor advantages = at::empty_like(values);

  const auto* state_value = values.const_data_ptr<double>();
  const auto* next_value = next_values.const_data_ptr<double>();
  const auto* reward = rewards.const_data_ptr<double>();
  const auto* done = dones.const_data_ptr<bool>();
  const auto* terminated = terminations.const_data_ptr<bool>();
  auto* advantage = advantages.data_ptr<double>();
  const int64_t steps = rollout.batch_size().back();
  for (int64_t start = 0; start < advantages.numel(); start += steps) {
    double later = 0;
    for (int64_t i = start + steps - 1; i >= start; --i) {
      const double error = reward[i] +
                           (terminated[i] ? 0 : options.gamma * next_value[i]) -
                           state_value[i];
      later = error + (done[i] ? 0 : options.gamma * options.lambda * later);
      advantage[i] = later;
    }
  }

  const at::TensorOptions like = now.Get("state_value").options();
  rollout.Set("advantage", advantages.to(like));
  rollout.Set("value_target", advantages.add(values).to(like));
}

}  // namespace tandem
