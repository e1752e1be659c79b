#include "tandem/trainers/update/value_norm.h"

#include <ATen/ops/ones.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <vector>

#include "tandem/objectives/core/per_row.h"
#include "tandem/tensordict/core/restore.h"

namespace tandem {

ValueNorm::ValueNorm(const AlgorithmInputs& inputs)
    : learners_(inputs.learners) {
  const auto options =
      at::device(inputs.model.policy->device()).dtype(at::kDouble);
  moments_.Set("count", at::zeros({}, options))
      .Set("mean", at::zeros({}, options))
      .Set("variance", at::ones({}, options));
}

// With V = mean + deviation v, each TD error is `deviation` times that of v for
// the reward (r - mean + gamma mean) / deviation. A terminated step lacks the
// term with gamma.
void ValueNorm::Gae(TensorDictModule& value, TensorDict& rollout,
                    const LambdaOptions& options, const Context& context) {
  const ObjectiveKeys& keys = options.keys;
  const at::Tensor mean = moments_["mean"].clone();
  const at::Tensor deviation = Deviation();
  const at::Tensor reward = rollout[keys.reward];
  const at::Tensor shifted =
      internal::Bootstrapped(rollout, mean.expand(rollout.batch_size()),
                             options.gamma, keys)
          .sub(mean);
  TensorDict scaled = rollout.ShallowCopy();
  scaled.Set(keys.reward, shifted.div(deviation).view(reward.sizes()));
  tandem::Gae(value, scaled, options, context);

  const at::Tensor given = scaled[keys.value_target];
  const at::Tensor centred = given.to(at::kDouble).mul(deviation);
  Add(centred, rollout.Get(internal::PaddingMask(), at::Tensor()));
  const at::Tensor now = Deviation();
  const at::ScalarType dtype = given.scalar_type();
  rollout.Set(keys.state_value, scaled[keys.state_value])
      .Set(keys.value_target,
           centred.add(mean.sub(moments_["mean"])).div(now).to(dtype))
      .Set(keys.advantage,
           scaled[keys.advantage].mul(deviation.div(now).to(dtype)));
}

void ValueNorm::Load(const TensorDict& state) {
  internal::Restore(moments_, state, "the save does not fit a ValueNorm");
}

at::Tensor ValueNorm::Deviation() const {
  return moments_["variance"].add(1e-8).sqrt();
}

void ValueNorm::Add(const at::Tensor& centred, const at::Tensor& mask) {
  const at::Tensor x = centred.flatten();
  at::Tensor terms = at::stack({at::ones_like(x), x, x.square()});
  if (mask.defined()) terms = terms.where(mask.flatten(), 0);
  const at::Tensor all = terms.sum(1);
  learners_.Sum(all);
  const std::vector<at::Tensor> sums = all.unbind();
  const at::Tensor earlier = moments_["count"].mul(moments_["variance"]);
  const at::Tensor count = moments_["count"].add_(sums[0]).clamp_min(1);
  const at::Tensor shift = sums[1].div(count);
  moments_["mean"].add_(shift);
  moments_["variance"].copy_(
      earlier.add(sums[2]).div(count).sub(shift.square()).clamp_min(0));
}

}  // namespace tandem
