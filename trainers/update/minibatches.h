// Minibatches: the shuffled minibatches of an on-policy algorithm, of single
// steps or of sequences.
//
//   minibatches_.Start(rollout, {"advantage", "value_target"});
//   for (int epoch = 0; epoch < epochs_; ++epoch) {
//     for (minibatches_.Shuffle(rng); minibatches_.Next();)
//       step_.Take(rng, round.frames_before);
//   }

#ifndef TANDEM_TRAINERS_UPDATE_MINIBATCHES_H_
#define TANDEM_TRAINERS_UPDATE_MINIBATCHES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/update/batches.h"

namespace tandem {

namespace internal {
class CapturedStep;
class RowPicker;
}  // namespace internal

struct MinibatchOptions {
  // The default of the key "minibatches".
  int count = 4;
  // Keeps whole unrolls together, even for a model that is not recurrent. There
  // is then no key "sequence_length".
  bool whole_unrolls = false;
  // Standardises each minibatch's "advantage", over all learners.
  bool normalize_advantage = false;
};

// A batch is [steps] or [sequences, length]. A multi-agent batch has padding,
// which BatchMean leaves out.
//
// It adds "explained_variance" to the optimiser's metrics, computed from the
// rollout's "value_target" and "advantage", or from the loss terms
// "value_target" and "value_error".
class Minibatches final : public Batches {
 public:
  // Reads "minibatches" and "sequence_length" in the algorithm's section.
  // Throws ArgError.
  Minibatches(const AlgorithmInputs& inputs, const Args& section,
              const MinibatchOptions& options = {});
  ~Minibatches() override;

  // The number of minibatches in an epoch.
  int count() const { return count_; }

  // For Algorithm::RolloutKeys: what Start and the value estimators read.
  std::vector<Key> RolloutKeys() const;

  // Sets the rollout, until Algorithm::Update returns. Batches have the model's
  // inputs, the actions with their log-probability, and the keys in `more`.
  void Start(const TensorDict& rollout, std::vector<Key> more);
  // Begins an epoch.
  void Shuffle(Rng& rng);

  bool Next() override;
  TensorDict Get() override;
  double share() const override { return Current().pooled.share; }
  TimeMode time() const override {
    return recurrent_ && length_ > 1 ? TimeMode::kSequence : TimeMode::kStep;
  }

 private:
  struct Dealt {
    // In what Start has arranged.
    at::Tensor rows;
    // Has this learner's share of all learners' rows, and on the CPU the
    // moments of their advantages.
    Learners::Pooled pooled;
  };

  const TensorDict& Picked() override;
  TensorDict Gather(const TensorDict& picked) const override;
  TensorDict Annotated(const TensorDict& terms) override;
  void Prefetch(const TensorDict& terms) override;

  // Lets the rollout be freed before the next one is collected.
  void Release();
  const Dealt& Current() const;
  // It may overwrite the minibatch before.
  void Pick(int64_t index);
  TensorDict AdvantageMoments(const TensorDict& picked) const;

  Learners learners_;
  std::shared_ptr<internal::AlgorithmNotes> notes_;
  MinibatchOptions options_;
  std::vector<Key> inputs_;
  at::Device device_;
  bool recurrent_;
  int count_;
  int64_t length_ = 1;

  // Until the first step: the rollout's value targets, advantages and mask.
  std::optional<TensorDict> estimates_;
  // On a device, the same tensors for every rollout.
  std::unique_ptr<internal::RowPicker> arranged_;
  std::unique_ptr<internal::CapturedStep> moments_;

  std::vector<Dealt> dealt_;
  int64_t index_ = -1;
  // On the CPU a minibatch, and on a device its rows.
  TensorDict picked_;
  int64_t picked_index_ = -1;
};

}  // namespace tandem

#endif  // TANDEM_TRAINERS_UPDATE_MINIBATCHES_H_
