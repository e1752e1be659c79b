#include "tandem/replay/replay_sampler.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

class Uniform final : public ReplaySampler {
 public:
  std::vector<int64_t> Draw(const Ring& ring, int64_t count,
                            Rng& rng) override {
    std::vector<int64_t> slots(count);
    for (int64_t& slot : slots) slot = rng.Integer(0, ring.size() - 1);
    return slots;
  }
};

class EpochSampler final : public ReplaySampler {
 public:
  std::vector<int64_t> Draw(const Ring& ring, int64_t count,
                            Rng& rng) override {
    if (left_.empty()) {
      left_.resize(ring.size());
      std::iota(left_.begin(), left_.end(), 0);
    }
    std::vector<int64_t> slots(std::min(count, std::ssize(left_)));
    for (int64_t& slot : slots) {
      slot = std::exchange(left_[rng.Integer(0, std::ssize(left_) - 1)],
                           int64_t{left_.back()});
      left_.pop_back();
    }
    return slots;
  }

  TensorDict Save(const Ring& /*ring*/) const override {
    return TensorDict().Set("left", at::tensor(left_));
  }
  void Load(const Ring& ring, const TensorDict& state) override {
    left_ = SlotsIn(state["left"], ring);
  }

 private:
  std::vector<int64_t> left_;  // In this pass.
};

}  // namespace

std::unique_ptr<ReplaySampler> MakeSampler(const UniformSampling& /*options*/,
                                           int64_t /*capacity*/) {
  return std::make_unique<Uniform>();
}

std::unique_ptr<ReplaySampler> MakeSampler(
    const SamplingWithoutReplacement& /*options*/, int64_t /*capacity*/) {
  return std::make_unique<EpochSampler>();
}

std::vector<int64_t> SlotsIn(const at::Tensor& saved, const Ring& ring) {
  std::vector<int64_t> slots = ToVector<int64_t>(saved);
  for (const int64_t slot : slots) {
    TORCH_CHECK(slot >= 0 && slot < ring.size(), "the save names the slot ",
                slot, " of ", ring.size());
  }
  return slots;
}

std::vector<double> UniformShares(int64_t count, Rng& rng) {
  std::vector<double> shares(count);
  for (double& share : shares) share = rng.UniformDouble();
  return shares;
}

}  // namespace tandem::internal
