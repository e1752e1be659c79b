#ifndef TANDEM_MODULES_DISTRIBUTIONS_H_
#define TANDEM_MODULES_DISTRIBUTIONS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "tandem/base/rng.h"

namespace tandem {

// A batch of action distributions. Noise is drawn on the CPU, so a seed gives
// the same noise on every device. Inside Vmap, sampling follows its Randomness.
class Distribution {
 public:
  virtual ~Distribution() = default;

  virtual at::Tensor Sample(Rng& rng) const = 0;

  // The deterministic action.
  virtual at::Tensor Mode() const = 0;

  // Both have the shape of the batch.
  virtual at::Tensor LogProb(const at::Tensor& action) const = 0;
  virtual at::Tensor Entropy() const = 0;
};

// Over the last dim of `logits`; an action is an int64 index. A category whose
// logit is minus infinity, or that a bool `mask` of the same shape is false
// for, is never drawn, and adds nothing to the entropy. Each row must allow at
// least one.
class CategoricalDistribution final : public Distribution {
 public:
  explicit CategoricalDistribution(const at::Tensor& logits,
                                   const at::Tensor& mask = {});

  at::Tensor Sample(Rng& rng) const override;
  at::Tensor Mode() const override;
  at::Tensor LogProb(const at::Tensor& action) const override;
  at::Tensor Entropy() const override;

 private:
  at::Tensor logits_;
  at::Tensor log_probabilities_;  // [categories, *batch]
};

// Independent categorical distributions, whose logits are concatenated in the
// last dim. An action is [*batch, categories.size()].
class MultiCategoricalDistribution final : public Distribution {
 public:
  MultiCategoricalDistribution(const at::Tensor& logits,
                               at::IntArrayRef categories,
                               const at::Tensor& mask = {});

  at::Tensor Sample(Rng& rng) const override;
  at::Tensor Mode() const override;
  at::Tensor LogProb(const at::Tensor& action) const override;
  at::Tensor Entropy() const override;

 private:
  template <typename Function>
  at::Tensor Stacked(Function function) const;

  std::vector<CategoricalDistribution> parts_;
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

// A NormalDistribution that tanh squashes into an interval, by default from -1
// to 1. Not thread-safe.
class TanhNormalDistribution final : public Distribution {
 public:
  // The last three must broadcast to the shape of `loc`.
  TanhNormalDistribution(const at::Tensor& loc, const at::Tensor& scale);
  TanhNormalDistribution(const at::Tensor& loc, const at::Tensor& scale,
                         const at::Tensor& low, const at::Tensor& high);

  at::Tensor Sample(Rng& rng) const override;

  // The squashed location, which is the median.
  at::Tensor Mode() const override;

  // For a tensor that Sample or Mode returned, this uses the value before the
  // tanh, so it is exact even on a bound. Any other action on a bound is moved
  // just inside it.
  at::Tensor LogProb(const at::Tensor& action) const override;

  // By quadrature, to within 1e-4 for each element whose scale is at most 7.
  at::Tensor Entropy() const override;

 private:
  using WeakTensor =
      c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;

  struct Draw {
    WeakTensor action;
    int64_t version;
    at::Tensor before;
  };

  // It changes when the action is written to.
  static int64_t VersionOf(const at::Tensor& action);

  at::Tensor Squash(const at::Tensor& before) const;

  NormalDistribution normal_;
  at::Tensor scale_;
  at::Tensor low_;
  at::Tensor high_;
  at::Tensor radius_;
  mutable std::vector<Draw> draws_;
};

// Always gives `value`, whose last dim is that of the action. Its
// log-probability is 0, and that of any other action minus infinity.
class DeltaDistribution final : public Distribution {
 public:
  explicit DeltaDistribution(at::Tensor value);

  at::Tensor Sample(Rng& rng) const override;
  at::Tensor Mode() const override { return value_; }
  at::Tensor LogProb(const at::Tensor& action) const override;
  at::Tensor Entropy() const override;

 private:
  at::Tensor value_;
};

namespace internal {

inline constexpr const char* kEmptyMask =
    "the mask leaves some element of the batch no category";

// Minus infinity where the mask, if it is defined, is false.
at::Tensor Masked(const at::Tensor& scores, const at::Tensor& mask);

// From 0 up to but not including 1, and with mean 0 and standard deviation 1.
at::Tensor UniformNoise(at::IntArrayRef shape, at::TensorOptions options,
                        Rng& rng);
at::Tensor NormalNoise(at::IntArrayRef shape, at::TensorOptions options,
                       Rng& rng);

}  // namespace internal

}  // namespace tandem

#endif  // TANDEM_MODULES_DISTRIBUTIONS_H_
