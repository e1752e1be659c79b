#include "tandem/trainers/checkpoints.h"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tandem/base/file.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/config_file.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfig = "config.yaml";
constexpr const char* kLearner = "learner";
constexpr std::string_view kPartial = ".partial-";

std::string RankName(int64_t rank) { return absl::StrCat("rank-", rank); }

std::set<std::string> Names(const fs::path& checkpoints) {
  return fs::exists(checkpoints) ? File::Open(checkpoints).List()
                                 : std::set<std::string>();
}

std::vector<std::string> NewestFirst(const fs::path& checkpoints) {
  std::vector<std::string> names;
  for (const std::string& name : Names(checkpoints)) {
    if (std::ranges::all_of(name, absl::ascii_isdigit)) names.push_back(name);
  }
  std::ranges::sort(names, std::greater(), [](const std::string& name) {
    return std::pair(name.size(), name);
  });
  return names;
}

void Rename(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) FailWithErrno("rename", from);
}

void Commit(const fs::path& partial, const fs::path& target,
            const Manifest& manifest, int keep) {
  for (int64_t rank = 0; rank < manifest.learners; ++rank)
    File::Open(partial / RankName(rank));
  manifest.Write(partial);
  Rename(partial, target);
  const fs::path checkpoints = target.parent_path();
  File::Open(checkpoints).Sync();
  File::Open(checkpoints / "..").Sync();
  for (const std::string& name :
       NewestFirst(checkpoints) | std::views::drop(keep)) {
    // Renamed first, so that half of one is never taken for a damaged one. One
    // that will not go is no reason to end the run.
    const fs::path doomed = checkpoints / absl::StrCat(kPartial, name);
    std::error_code ignored;
    fs::rename(checkpoints / name, doomed, ignored);
    fs::remove_all(doomed, ignored);
  }
}

}  // namespace

Checkpoint Checkpoint::Open(const fs::path& folder) {
  Checkpoint checkpoint = {.manifest = Manifest::Read(folder, /*verify=*/false),
                           .config = OrThrow(LoadConfig(folder / kConfig, {})),
                           .learner = OrThrow(LoadMapped(folder / kLearner))};
  for (int64_t rank = 0; rank < checkpoint.manifest.learners; ++rank)
    checkpoint.ranks.push_back(OrThrow(LoadMapped(folder / RankName(rank))));
  return checkpoint;
}

CheckpointSearch FindCheckpoint(const fs::path& checkpoints) {
  CheckpointSearch search;
  for (const std::string& name : NewestFirst(checkpoints)) {
    try {
      Manifest::Read(checkpoints / name, /*verify=*/true);
      search.found = checkpoints / name;
      return search;
    } catch (const StatusError& error) {
      // Anything else, such as a missing permission, says nothing of the
      // checkpoint.
      using enum absl::StatusCode;
      if (error.code() != kDataLoss && error.code() != kNotFound &&
          error.code() != kFailedPrecondition) {
        throw;
      }
      search.damaged.emplace_back(checkpoints / name, error.what());
    }
  }
  if (search.damaged.empty()) return search;
  throw StatusError(
      absl::StatusCode::kDataLoss,
      absl::StrCat(
          "no checkpoint in ", Quoted(checkpoints.string()),
          " is whole; of the newest: ", search.damaged.front().second));
}

void TidyCheckpoints(const fs::path& checkpoints,
                     const CheckpointSearch& search) {
  for (const auto& [folder, reason] : search.damaged) {
    fs::path aside = folder;
    while (fs::exists(aside)) aside += ".damaged";
    Rename(folder, aside);
  }
  for (const std::string& name : Names(checkpoints)) {
    // A rank of the attempt before may still be writing there.
    std::error_code ignored;
    if (name.starts_with(kPartial)) fs::remove_all(checkpoints / name, ignored);
  }
}

absl::StatusOr<fs::path> WriteCheckpoint(Group& group,
                                         const fs::path& checkpoints,
                                         const Manifest& manifest,
                                         std::string_view config_yaml,
                                         const TensorDict& learner,
                                         const TensorDict& own, int keep) {
  // Never the same name twice, which another machine might still take for the
  // renamed folder.
  const fs::path partial =
      checkpoints / absl::StrCat(kPartial, group.epoch(), "-", manifest.frames);
  fs::path target = checkpoints / absl::StrFormat("%012d", manifest.frames);
  absl::Status status = group.Agree(Catching([&]() -> absl::Status {
    TANDEM_RETURN_IF_ERROR(Save(own, partial / RankName(group.rank())));
    if (group.rank() != 0) return absl::OkStatus();
    const File config = File::Open(partial).NewFile(kConfig);
    config.Append(config_yaml);
    config.Sync();
    return Save(learner, partial / kLearner);
  }));
  if (status.ok()) {
    status = group.Agree(Catching([&] {
      if (group.rank() == 0) Commit(partial, target, manifest, keep);
      return absl::OkStatus();
    }));
  }
  if (status.ok()) return target;
  std::error_code ignored;
  if (group.rank() == 0) fs::remove_all(partial, ignored);
  return Annotate(status, "cannot save a checkpoint");
}

}  // namespace tandem::internal
