#ifndef TANDEM_TRAINERS_SWEEP_RANKING_H_
#define TANDEM_TRAINERS_SWEEP_RANKING_H_

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tandem/base/sample_mean.h"

namespace tandem::internal {

// A run's folder, as far as a comparison needs it.
struct ComparedRun {
  std::filesystem::path folder;
  // Why it has no result, if the caller knows.
  std::string error;
};

// Runs grouped by their settings, with the best first.
struct Ranking {
  struct Member {
    ComparedRun run;
    std::string seed;
    // Nothing if it has not finished, or lacks the metric.
    std::optional<double> score;
    int64_t frames = 0;
    std::vector<std::string> warnings;
  };

  // Runs whose configs differ only in the seed, and in keys that do not change
  // the result.
  struct Setting {
    // For each of `keys`.
    std::vector<std::string> values;
    std::vector<Member> members;
    // Of those that have one.
    SampleMean scores;
  };

  // They are ranked by their own eval.best_by and eval.best_is, or if those
  // differ, by the highest return. Settings that differ in one of `varied` are
  // always kept apart. Throws ArgError for a folder that is no run and has no
  // error.
  static Ranking Of(std::span<const ComparedRun> runs,
                    std::span<const std::string> varied = {});

  // Such as "eval_return_mean" or "eval_info/success".
  std::string metric;
  bool lowest_first = false;
  // Those in which the settings differ.
  std::vector<std::string> keys;
  std::vector<Setting> settings;
  // Those that failed before they had a config.
  std::vector<ComparedRun> unstarted;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_SWEEP_RANKING_H_
