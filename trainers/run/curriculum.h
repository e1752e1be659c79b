#ifndef TANDEM_TRAINERS_RUN_CURRICULUM_H_
#define TANDEM_TRAINERS_RUN_CURRICULUM_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/wire/env_changes.h"
#include "tandem/envs/rollouts/episode_tracker.h"
#include "tandem/envs/rollouts/info_means.h"
#include "tandem/trainers/config/curriculum_settings.h"
#include "tandem/trainers/learners.h"

namespace tandem::internal {

// The stage that each option of a curriculum is in. Every rank has one, and all
// stay the same, since they count the episodes of all ranks.
class Curriculum {
 public:
  // A round may have been collected under the stage of `lag` rounds before.
  Curriculum(std::vector<CurriculumOption> options, int64_t lag);

  // To publish with the weights.
  EnvChanges Changes() const;
  // "curriculum/NAME": its value, or its stage if that is no number.
  Metrics Values() const;

  // After the round that took the run from the first number of frames to the
  // second. Returns an event for each
  // option that has moved on.
  std::vector<Event> Count(int64_t frames_before, int64_t frames,
                           std::span<const Episode> episodes,
                           const InfoMeans& info);

  // A sentence for each option that has not reached its last value.
  std::vector<std::string> Unfinished() const;

  // Empty without options.
  TensorDict Save() const;
  void Load(const TensorDict& state);

 private:
  struct Track {
    CurriculumOption option;
    int64_t stage = 0;
    // Those still to come that may be of the stage before.
    int64_t stale_rounds = 0;
    // Of the metric, since the stage began or was last judged.
    int64_t episodes = 0;
    double sum = 0;
    int64_t judged = 0;
    // Meanwhile: all frames, and those of the episodes that have ended.
    int64_t frames = 0;
    int64_t ended_frames = 0;

    bool is_over() const { return stage + 1 == std::ssize(option.values); }
    bool Passes(int64_t round_frames, std::span<const Episode> ended,
                const InfoMeans& info);
  };

  std::vector<Track> tracks_;
  int64_t lag_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RUN_CURRICULUM_H_
