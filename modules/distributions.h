#ifndef TANDEM_MODULES_DISTRIBUTIONS_H_
#define TANDEM_MODULES_DISTRIBUTIONS_H_

#include <ATen/core/Tensor.h>

#include "tandem/base/rng.h"

namespace tandem {

// A batch of distributions over actions. Noise is drawn on the CPU, so a stream
// gives the same noise on every device.
class Distribution {
 public:
  virtual ~Distribution() = default;

  virtual at::Tensor Sample(Rng& rng) const = 0;

  // The action to take when not exploring.
  virtual at::Tensor Mode() const = 0;

  // Both have the shape of the batch.
  virtual at::Tensor LogProb(const at::Tensor& action) const = 0;
  virtual at::Tensor Entropy() const = 0;
};

// Over the last dim of `logits`; an action is an int64 index. A category whose
// logit is minus infinity is never drawn, and adds nothing to the entropy.
class CategoricalDistribution final : public Distribution {
 public:
  explicit CategoricalDistribution(const at::Tensor& logits);

  at::Tensor Sample(Rng& rng) const override;
  at::Tensor Mode() const override;
  at::Tensor LogProb(const at::Tensor& action) const override;
  at::Tensor Entropy() const override;

 private:
  at::Tensor logits_;
  at::Tensor log_probabilities_;  // [categories, *batch]
};

// Independent normals along the last dim, which LogProb and Entropy sum over.
// Gradients flow through Sample.
class NormalDistribution final : public Distribution {
 public:
  // `scale` must broadcast to the shape of `loc`.
  NormalDistribution(at::Tensor loc, const at::Tensor& scale);

  at::Tensor Sample(Rng& rng) const override;
  at::Tensor Mode() const override { return loc_; }
  at::Tensor LogProb(const at::Tensor& action) const override;
  at::Tensor Entropy() const override;

 private:
  at::Tensor loc_;
  at::Tensor scale_;
};

}  // namespace tandem

#endif  // TANDEM_MODULES_DISTRIBUTIONS_H_
