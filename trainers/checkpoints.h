// The checkpoints of a run; docs/checkpoints.md has their layout.
#ifndef TANDEM_TRAINERS_CHECKPOINTS_H_
#define TANDEM_TRAINERS_CHECKPOINTS_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "tandem/base/args.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/tensordict/tensordict.h"
#include "tandem/trainers/manifest.h"

namespace tandem::internal {

struct Checkpoint {
  Manifest manifest;
  Args config;
  // What all learners have alike, and what each had of its own.
  TensorDict learner;
  std::vector<TensorDict> ranks;

  // The tensors are mapped. Throws.
  static Checkpoint Open(const std::filesystem::path& folder);
};

struct CheckpointSearch {
  // The newest that is whole. Empty if there is none at all.
  std::filesystem::path found;
  // The newer ones, each with what is wrong.
  std::vector<std::pair<std::filesystem::path, std::string>> damaged;
};

// Changes nothing. Throws if there are some, but none is whole, or one cannot
// be read or is of a later format.
CheckpointSearch FindCheckpoint(const std::filesystem::path& checkpoints);

// Renames the damaged ones, and removes what a killed attempt to write one
// left. Throws.
void TidyCheckpoints(const std::filesystem::path& checkpoints,
                     const CheckpointSearch& search);

// A call of the whole group, with one result. Each rank writes its `own`, and
// rank 0 the rest; the checkpoint then appears at once, and only after that are
// all but the newest `keep` removed. Returns its folder.
absl::StatusOr<std::filesystem::path> WriteCheckpoint(
    Group& group, const std::filesystem::path& checkpoints,
    const Manifest& manifest, std::string_view config_yaml,
    const TensorDict& learner, const TensorDict& own, int keep);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CHECKPOINTS_H_
