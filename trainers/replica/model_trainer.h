#ifndef TANDEM_TRAINERS_REPLICA_MODEL_TRAINER_H_
#define TANDEM_TRAINERS_REPLICA_MODEL_TRAINER_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/modules/model.h"
#include "tandem/modules/transform.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/replica/frozen_parts.h"

namespace tandem::internal {

// Trains one model with the run's algorithm, and keeps the statistics of its
// transforms. A run has one, or one for each group of agents. Methods throw.
class ModelTrainer {
 public:
  struct Subject {
    // Of a shard, after the transforms.
    EnvSpecs specs;
    TransformPtr transforms;
    Model model;
    // Of agents, if there are several.
    std::string group;
  };

  // `settings` must outlive it.
  ModelTrainer(const Args& config, const Settings& settings, Subject subject,
               int64_t decay_frames, const Learners& learners);

  const Subject& subject() const { return subject_; }
  // What LoadInitialWeights has returned.
  const std::vector<std::string>& misfits() const { return misfits_; }
  Algorithm& algorithm() const { return *algorithm_; }

  // A call of all slices, each with its own rows. `on_host` gives those rows'
  // entries under host_keys(), or none if the rollout's own are to serve.
  Metrics Update(const Round& round, c10::function_ref<TensorDict()> on_host,
                 int64_t update, Rng rng);
  const std::vector<Key>& host_keys() const { return host_keys_; }

  // Those that Update reads, or none if it may read any.
  std::vector<Key> RolloutKeys() const;

  // Nothing until it has taken a gradient step.
  std::optional<std::vector<GeneralPath>> GeneralPaths() const;
  const std::vector<std::string>& stale_normalisers() const {
    return notes_->stale_normalisers;
  }

 private:
  void LearnStatistics(const TensorDict& rollout,
                       c10::function_ref<TensorDict()> on_host);
  // Whether a transform of the user's has statistics, which may come from any
  // entry.
  bool HasUnknownStatistics() const;

  const Settings& settings_;
  Learners learners_;
  Subject subject_;
  std::vector<std::string> misfits_;
  FrozenParts frozen_;
  std::vector<Key> host_keys_;
  std::shared_ptr<AlgorithmNotes> notes_ = std::make_shared<AlgorithmNotes>();
  std::unique_ptr<Algorithm> algorithm_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_REPLICA_MODEL_TRAINER_H_
