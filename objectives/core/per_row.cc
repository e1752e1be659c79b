#include "tandem/objectives/core/per_row.h"

#include <ATen/ops/pow.h>

#include "tandem/specs/env_specs.h"

namespace tandem::internal {

at::Tensor OnePerRow(const TensorDict& data, const Key& key) {
  const at::Tensor tensor = data.Get(key);
  const int64_t extra = tensor.dim() - data.batch_dims();
  TORCH_CHECK(extra == 0 || (extra == 1 && tensor.size(-1) == 1),
              "there must be one ", key, " for each element of the batch ",
              data.batch_size(), ", but its shape is ", tensor.sizes());
  return extra == 0 ? tensor : tensor.squeeze(-1);
}

at::Tensor Column(const TensorDict& data, const Key& key, at::ScalarType dtype,
                  at::Device device) {
  return OnePerRow(data, key).detach().to(device, dtype).contiguous();
}

at::Tensor Bootstrapped(const TensorDict& batch, const at::Tensor& future,
                        double gamma, const ObjectiveKeys& keys) {
  const at::Tensor alive =
      future.masked_fill(OnePerRow(batch, keys.terminated), 0);
  const at::Tensor reward =
      OnePerRow(batch, keys.reward).to(future.scalar_type());
  if (!batch.Contains(keys.steps_to_next)) return reward.add(alive, gamma);
  return reward.addcmul(
      alive,
      at::pow(gamma,
              OnePerRow(batch, keys.steps_to_next).to(future.scalar_type())));
}

at::Tensor Weighted(const at::Tensor& losses, const TensorDict& batch,
                    const ObjectiveKeys& keys) {
  return batch.Contains(keys.weight) ? losses.mul(OnePerRow(batch, keys.weight))
                                     : losses;
}

at::Tensor MeanOfSteps(const at::Tensor& values, const TensorDict& batch) {
  if (!batch.Contains(PaddingMask())) return values.mean();
  return ZeroPadding(values, batch)
      .sum()
      .div(batch.Get(PaddingMask()).sum().clamp_min(1));
}

at::Tensor ZeroPadding(const at::Tensor& values, const TensorDict& batch) {
  const at::Tensor mask = batch.Get(PaddingMask(), at::Tensor());
  return mask.defined()
             ? values.masked_fill(mask.reshape(values.sizes()).logical_not(), 0)
             : values;
}

}  // namespace tandem::internal
