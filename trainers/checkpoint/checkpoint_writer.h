#ifndef TANDEM_TRAINERS_CHECKPOINT_CHECKPOINT_WRITER_H_
#define TANDEM_TRAINERS_CHECKPOINT_CHECKPOINT_WRITER_H_

#include <atomic>
#include <filesystem>
#include <functional>
#include <list>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/replay/replay_files.h"
#include "tandem/trainers/checkpoint/manifest.h"

namespace tandem::internal {

struct CheckpointContents {
  Manifest manifest;
  std::string config_yaml;
  std::string env_file;
  TensorDict learner;
  // These two are the rank's own. Each of its slices in turn has `replays_each`
  // buffers.
  TensorDict own;
  std::vector<ReplayBuffer*> replays;
  int64_t replays_each = 1;
  // A checkpoint of the same replay buffers, whose files it may share.
  std::filesystem::path earlier;
};

// Writes one checkpoint beside the training. Every rank makes one, which writes
// what is its own, and rank 0's the rest; the checkpoint then appears at once,
// and only after that are all but the newest `keep` removed.
class CheckpointWriter {
 public:
  using OnSaved = std::function<void(const std::filesystem::path&)>;

  // Copies the contents, which may change once it has returned. `on_saved` is
  // called on rank 0, from another thread. The group and the buffers must
  // outlive this.
  CheckpointWriter(Group& group, const std::filesystem::path& checkpoints,
                   CheckpointContents contents, int keep,
                   OnSaved on_saved = nullptr);
  // Blocks until this rank has done its part, or the group has failed.
  ~CheckpointWriter() = default;

  const Manifest& manifest() const { return contents_.manifest; }

  // Whether this rank knows by now that Finish will fail.
  bool has_failed() const { return failed_; }

  // A call of the whole group, with one result: the checkpoint's folder.
  absl::StatusOr<std::filesystem::path> Finish();

 private:
  void Copy();
  void Write();
  absl::Status WriteOwnPart();

  Group& group_;
  CheckpointContents contents_;
  int keep_;
  OnSaved on_saved_;
  std::filesystem::path partial_;
  std::filesystem::path target_;
  std::list<ReplaySnapshot> snapshots_;
  absl::Status status_;  // The thread's, until that has been joined.
  std::atomic<bool> failed_ = false;
  std::jthread thread_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CHECKPOINT_CHECKPOINT_WRITER_H_
