#include "tandem/replay/prioritized_sampler.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {

PrioritizedSampler::PrioritizedSampler(const PrioritizedSampling& options,
                                       int64_t capacity)
    : options_(options), tree_(capacity) {
  TORCH_CHECK(options.alpha >= 0 && options.alpha <= 4,
              "alpha must be from 0 to 4, not ", options.alpha);
  TORCH_CHECK(options.epsilon >= 0 && options.epsilon <= 1,
              "epsilon must be from 0 to 1, not ", options.epsilon);
  SetBeta(options.beta);
}

void PrioritizedSampler::SetBeta(double beta) {
  TORCH_CHECK(beta >= 0 && beta <= 1, "beta must be from 0 to 1, not ", beta);
  options_.beta = beta;
}

void PrioritizedSampler::Update(const Ring& ring, const at::Tensor& numbers,
                                const at::Tensor& priorities) {
  TORCH_CHECK(numbers.scalar_type() == at::kLong &&
                  numbers.numel() == priorities.numel(),
              "each int64 index needs one priority, but they are ",
              numbers.dtype(), " ", numbers.sizes(), " and ",
              priorities.sizes());
  const std::vector<int64_t> rows = ToVector<int64_t>(numbers);
  const std::vector<double> values = ToVector<double>(priorities);
  for (size_t i = 0; i < rows.size(); ++i) {
    TORCH_CHECK(rows[i] >= 0 && rows[i] < ring.written,
                "no row has had the index ", rows[i]);
    // So that no sum of weights overflows.
    TORCH_CHECK(
        values[i] >= 0 && values[i] <= std::numeric_limits<float>::max(),
        "a priority must be finite and not negative, but that of the index ",
        rows[i], " is ", values[i]);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < ring.oldest()) continue;
    greatest_ = std::max(greatest_, values[i]);
    tree_.Set(ring.SlotOf(rows[i]), WeightFor(values[i]));
  }
  tree_.Refresh();
}

void PrioritizedSampler::Add(const Ring& ring, const Arrival& arrival) {
  const double weight = WeightFor(greatest_);
  for (int64_t i = 0; i < arrival.rows.batch_size()[0]; ++i)
    tree_.Set(ring.SlotOf(ring.written + i), weight);
  tree_.Refresh();
}

std::vector<int64_t> PrioritizedSampler::Draw(const Ring& /*ring*/,
                                              int64_t count, Rng& rng) {
  TORCH_CHECK(tree_.total() > 0,
              "every row has the priority 0, and epsilon is 0");
  std::vector<int64_t> slots = tree_.Find(UniformShares(count, rng));
  // For Finish.
  for (const int64_t slot : slots) __builtin_prefetch(&tree_.weight(slot));
  return slots;
}

TensorDict PrioritizedSampler::Finish(TensorDict rows,
                                      const std::vector<int64_t>& slots) const {
  const at::Tensor weights = at::empty({std::ssize(slots)}, at::kFloat);
  const auto beta = static_cast<float>(options_.beta);
  std::ranges::transform(slots, weights.data_ptr<float>(), [&](int64_t slot) {
    return std::pow(static_cast<float>(tree_.least() / tree_.weight(slot)),
                    beta);
  });
  return rows.Set("weight", weights);
}

TensorDict PrioritizedSampler::Save(const Ring& ring) const {
  return {{{"weights", at::tensor(at::ArrayRef(&tree_.weight(0), ring.size()))},
           {"greatest", at::scalar_tensor(greatest_, at::kDouble)}},
          {}};
}

void PrioritizedSampler::Load(const Ring& ring, const TensorDict& state) {
  const std::vector<double> weights = ToVector<double>(state["weights"]);
  TORCH_CHECK(std::ssize(weights) == ring.size() &&
                  std::ranges::all_of(weights,
                                      [](double weight) {
                                        return weight >= 0 &&
                                               std::isfinite(weight);
                                      }),
              "the save lacks a sound weight for each row");
  for (int64_t slot = 0; slot < ring.size(); ++slot)
    tree_.Set(slot, weights[slot]);
  tree_.Refresh();
  greatest_ = state["greatest"].item<double>();
}

}  // namespace tandem::internal
