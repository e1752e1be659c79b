#ifndef TANDEM_REPLAY_PRIORITIZED_SAMPLER_H_
#define TANDEM_REPLAY_PRIORITIZED_SAMPLER_H_

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "tandem/replay/replay_sampler.h"
#include "tandem/replay/sum_tree.h"

namespace tandem::internal {

class PrioritizedSampler final : public ReplaySampler {
 public:
  PrioritizedSampler(const PrioritizedSampling& options, int64_t capacity);

  // Both are as in ReplayBuffer.
  void Update(const Ring& ring, const at::Tensor& numbers,
              const at::Tensor& priorities);
  void SetBeta(double beta);

  void Add(const Ring& ring, const Arrival& arrival) override;
  std::vector<int64_t> Draw(const Ring& ring, int64_t count, Rng& rng) override;
  TensorDict Finish(TensorDict rows,
                    const std::vector<int64_t>& slots) const override;
  TensorDict Save(const Ring& ring) const override;
  void Load(const Ring& ring, const TensorDict& state) override;

 private:
  double WeightFor(double priority) const {
    return std::pow(priority + options_.epsilon, options_.alpha);
  }

  PrioritizedSampling options_;
  SumTree tree_;
  double greatest_ = 1;  // A priority, not a weight.
};

inline std::unique_ptr<ReplaySampler> MakeSampler(
    const PrioritizedSampling& options, int64_t capacity) {
  return std::make_unique<PrioritizedSampler>(options, capacity);
}

}  // namespace tandem::internal

#endif  // TANDEM_REPLAY_PRIORITIZED_SAMPLER_H_
