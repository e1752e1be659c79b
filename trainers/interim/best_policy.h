#ifndef TANDEM_TRAINERS_INTERIM_BEST_POLICY_H_
#define TANDEM_TRAINERS_INTERIM_BEST_POLICY_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/records/run_log.h"

namespace tandem::internal {

// Keeps the weights with the best evaluation so far in a folder that looks like
// a finished run's. Of two that are equal it takes the later, so a resumed run
// that repeats some evaluations ends with the same.
class BestPolicy {
 public:
  struct Texts {
    std::string config_yaml;
    std::string env_file;
  };

  // Goes on from any that the run has already, if it was chosen in the same
  // way.
  // One from beyond `frames` is of updates that are to be made again, perhaps
  // otherwise, so it is renamed to end in ".earlier". Throws.
  BestPolicy(const std::filesystem::path& run, int64_t frames,
             const EvaluationSettings& settings, Texts texts);

  // Returns whether it is the new best. Throws if the evaluation lacks the
  // metric, or the folder cannot be written.
  bool Offer(const RunLog::Score& score, const TensorDict& weights);

  // Of the one that is kept.
  std::optional<int64_t> frames() const { return frames_; }

 private:
  std::filesystem::path folder_;
  std::string by_;
  double sign_;
  // All that the values depend on, but for the episodes.
  std::string criterion_;
  Texts texts_;
  std::optional<int64_t> frames_;
  double value_ = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_INTERIM_BEST_POLICY_H_
