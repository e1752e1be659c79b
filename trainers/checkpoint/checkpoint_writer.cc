#include "tandem/trainers/checkpoint/checkpoint_writer.h"

#include <ATen/Parallel.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/base/files/file.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/monitor.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/checkpoint/checkpoints.h"
#include "tandem/trainers/checkpoint/env_file.h"
#include "tandem/trainers/config/file_names.h"

namespace tandem::internal {
namespace fs = std::filesystem;

CheckpointWriter::CheckpointWriter(Group& group, const fs::path& checkpoints,
                                   CheckpointContents contents, int keep,
                                   OnSaved on_saved)
    : group_(group),
      contents_(std::move(contents)),
      keep_(keep),
      on_saved_(std::move(on_saved)),
      // Never the same name twice, which another machine might still take for
      // the renamed folder.
      partial_(checkpoints /
               absl::StrCat(kPartial, EpochOf(group), "-", manifest().frames)),
      target_(checkpoints / absl::StrFormat("%012d", manifest().frames)) {
  status_ = Catching([this] { Copy(); });
  thread_ = std::jthread([this] { Write(); });
}

absl::StatusOr<fs::path> CheckpointWriter::Finish() {
  thread_.join();
  const absl::Status status = group_.Agree(status_);
  if (status.ok()) return target_;
  std::error_code ignored;
  if (group_.rank() == 0) fs::remove_all(partial_, ignored);
  return Annotate(status, "cannot save a checkpoint");
}

void CheckpointWriter::Copy() {
  for (TensorDict* part : {&contents_.learner, &contents_.own}) {
    *part = HostCopy(*part);
  }
  const fs::path& earlier = contents_.earlier;
  const int64_t each = contents_.replays_each;
  for (int64_t i = group_.rank() * std::ssize(contents_.replays);
       const ReplayBuffer* buffer : contents_.replays) {
    const std::string name = ReplayName(i / each, i % each);
    ++i;
    snapshots_.emplace_back(*buffer, partial_ / name,
                            earlier.empty() ? earlier : earlier / name);
    contents_.manifest.has_folded_rows |= snapshots_.back().is_folded();
  }
}

void CheckpointWriter::Write() {
  if (status_.ok()) status_ = Catching([this] { return WriteOwnPart(); });
  snapshots_.clear();
  contents_.learner = contents_.own = TensorDict();
  bool whole = status_.ok();
  if (Monitor* monitor = MonitorOf(group_)) {
    monitor->CheckIn(whole);
    whole = group_.rank() == 0 && monitor->AwaitCheckIns();
  }
  if (whole) {
    status_ = Catching([this] {
      for (int64_t rank = 0; rank < manifest().learners; ++rank)
        File::Open(partial_ / RankName(rank));
      manifest().Write(partial_, contents_.earlier);
      CommitCheckpoint(partial_, target_, keep_);
      if (on_saved_) on_saved_(target_);
    });
  }
  failed_ = !status_.ok();
}

absl::Status CheckpointWriter::WriteOwnPart() {
  at::init_num_threads();
  TANDEM_RETURN_IF_ERROR(
      Save(contents_.own, partial_ / RankName(group_.rank())));
  for (ReplaySnapshot& snapshot : snapshots_) snapshot.Write();
  if (group_.rank() != 0) return absl::OkStatus();
  for (const auto& [name, text] :
       {std::pair(kCheckpointConfig, contents_.config_yaml),
        {kEnvFile, contents_.env_file}}) {
    const File file = File::Open(partial_).NewFile(name);
    file.Append(text);
    file.Sync();
  }
  return Save(contents_.learner, partial_ / kCheckpointLearner);
}

}  // namespace tandem::internal
