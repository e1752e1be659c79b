// The checkpoints of a run; docs/checkpoints.md has their layout.
#ifndef TANDEM_TRAINERS_CHECKPOINT_CHECKPOINTS_H_
#define TANDEM_TRAINERS_CHECKPOINT_CHECKPOINTS_H_

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/replay/replay_buffer.h"
#include "tandem/tensordict/tensordict.h"
#include "tandem/trainers/checkpoint/manifest.h"

namespace tandem::internal {

// The names in a checkpoint's folder, and how that of an unfinished one starts.
inline constexpr const char* kCheckpointConfig = "config.yaml";
inline constexpr const char* kCheckpointLearner = "learner";
inline constexpr std::string_view kPartial = ".partial-";
std::string RankName(int64_t rank);
// With several groups of agents, a slice has a buffer for each.
std::string ReplayName(int64_t slice, int64_t group);

struct Checkpoint {
  std::filesystem::path folder;
  Manifest manifest;
  Args config;
  // What all learners have alike, and what each had of its own.
  TensorDict learner;
  std::vector<TensorDict> ranks;

  // The tensors are mapped. Throws.
  static Checkpoint Open(const std::filesystem::path& folder);

  // The replay buffer of one of `slices`, or if there were not as many, a share
  // of them all; without the rows in the folders `lost`. Throws.
  void LoadReplay(ReplayBuffer& buffer, int64_t slice, int64_t slices,
                  const std::set<std::string>& lost, int64_t group = 0) const;
};

struct CheckpointSearch {
  // The newest that is whole, or failing that, whole but for rows of replay.
  // Empty if there is none at all.
  std::filesystem::path found;
  // The folders of those rows, within it.
  std::set<std::string> lost;
  // The newer ones, each with what is wrong.
  std::vector<std::pair<std::filesystem::path, std::string>> damaged;
};

// Changes nothing. Throws if there are some, but none serves, or one cannot be
// read or is of a later format.
CheckpointSearch FindCheckpoint(const std::filesystem::path& checkpoints);

// Likewise, but it does not look at replay.
std::filesystem::path FindWeights(const std::filesystem::path& checkpoints);

// Throws unless this checkpoint is whole but for its replay.
void VerifyWeights(const std::filesystem::path& checkpoint);

// Renames it to end in ".damaged", and returns that path. Throws.
std::filesystem::path SetAside(const std::filesystem::path& damaged);

// Renames the damaged ones, and removes what a killed attempt to write one
// left. Throws.
void TidyCheckpoints(const std::filesystem::path& checkpoints,
                     const CheckpointSearch& search);

// Gives a finished folder its name, and then removes all checkpoints but the
// newest `keep`. Throws.
void CommitCheckpoint(const std::filesystem::path& partial,
                      const std::filesystem::path& target, int keep);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CHECKPOINT_CHECKPOINTS_H_
