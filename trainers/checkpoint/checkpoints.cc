#include "tandem/trainers/checkpoint/checkpoints.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/files/file.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/replay/replay_files.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/config/config_file.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kReplay = "replay-";

bool IsReplay(const fs::path& within) {
  return within.string().starts_with(kReplay);
}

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

std::optional<std::string> DamageFoundBy(const std::function<void()>& verify) {
  try {
    verify();
    return std::nullopt;
  } catch (const StatusError& error) {
    // Anything else, such as a missing permission, says nothing of the
    // checkpoint.
    using enum absl::StatusCode;
    if (error.code() != kDataLoss && error.code() != kNotFound &&
        error.code() != kFailedPrecondition) {
      throw;
    }
    return error.what();
  }
}

CheckpointSearch Search(const fs::path& checkpoints,
                        const std::function<void(const fs::path&)>& verify) {
  CheckpointSearch search;
  for (const std::string& name : NewestFirst(checkpoints)) {
    const std::optional<std::string> damage =
        DamageFoundBy([&] { verify(checkpoints / name); });
    if (!damage) {
      search.found = checkpoints / name;
      break;
    }
    search.damaged.emplace_back(checkpoints / name, *damage);
  }
  return search;
}

CheckpointSearch Served(const fs::path& checkpoints,
                        const CheckpointSearch& search) {
  if (!search.found.empty() || search.damaged.empty()) return search;
  throw StatusError(
      absl::StatusCode::kDataLoss,
      absl::StrCat(
          "no checkpoint in ", Quoted(checkpoints.string()),
          " is whole; of the newest: ", search.damaged.front().second));
}

}  // namespace

std::string RankName(int64_t rank) { return absl::StrCat("rank-", rank); }

std::string ReplayName(int64_t slice, int64_t group) {
  return group == 0 ? absl::StrCat(kReplay, slice)
                    : absl::StrCat(kReplay, slice, "-", group);
}

Checkpoint Checkpoint::Open(const fs::path& folder) {
  Checkpoint checkpoint = {
      .folder = folder,
      .manifest = Manifest::Read(folder),
      .config = OrThrow(LoadStoredConfig(folder / kCheckpointConfig, {})),
      .learner = OrThrow(LoadMapped(folder / kCheckpointLearner))};
  for (int64_t rank = 0; rank < checkpoint.manifest.learners; ++rank)
    checkpoint.ranks.push_back(OrThrow(LoadMapped(folder / RankName(rank))));
  return checkpoint;
}

void Checkpoint::LoadReplay(ReplayBuffer& buffer, int64_t slice, int64_t slices,
                            const std::set<std::string>& lost,
                            int64_t group) const {
  const fs::path own = folder / ReplayName(slice, group);
  std::set<fs::path> skipped;
  for (const std::string& name : lost) skipped.insert(folder / name);
  if (manifest.slices != slices) {
    std::vector<fs::path> all(manifest.slices);
    for (int64_t i = 0; i < manifest.slices; ++i)
      all[i] = folder / ReplayName(i, group);
    ReadShareOfReplays(buffer, all, slice, slices, skipped);
  } else if (lost.empty()) {
    ReadReplay(buffer, own);
  } else {
    ReadShareOfReplays(buffer, {own}, 0, 1, skipped);
  }
}

CheckpointSearch FindCheckpoint(const fs::path& checkpoints) {
  CheckpointSearch search = Search(
      checkpoints, [](const fs::path& folder) { Manifest::Verify(folder); });
  if (!search.found.empty() || search.damaged.empty()) return search;
  // Checkpoints share their older rows, and so any damage to those.
  std::set<std::string> lost;
  search = Search(checkpoints, [&](const fs::path& folder) {
    lost.clear();
    Manifest::Verify(folder, [&](const fs::path& within,
                                 const std::function<void()>& verify) {
      if (!IsReplay(within) ||
          !IsRowsOfReplay(within.lexically_relative(*within.begin()))) {
        return false;
      }
      if (DamageFoundBy(verify)) lost.insert(within);
      return true;
    });
  });
  search.lost = std::move(lost);
  return Served(checkpoints, search);
}

void VerifyWeights(const fs::path& checkpoint) {
  Manifest::Verify(checkpoint,
                   [](const fs::path& within, const auto& /*verify*/) {
                     return IsReplay(within);
                   });
}

fs::path FindWeights(const fs::path& checkpoints) {
  return Served(checkpoints, Search(checkpoints, VerifyWeights)).found;
}

fs::path SetAside(const fs::path& damaged) {
  fs::path aside = damaged;
  while (fs::exists(aside)) aside += ".damaged";
  Rename(damaged, aside);
  return aside;
}

void TidyCheckpoints(const fs::path& checkpoints,
                     const CheckpointSearch& search) {
  for (const auto& [folder, reason] : search.damaged) SetAside(folder);
  for (const std::string& name : Names(checkpoints)) {
    // A rank of the attempt before may still be writing there.
    std::error_code ignored;
    if (name.starts_with(kPartial)) fs::remove_all(checkpoints / name, ignored);
  }
}

void CommitCheckpoint(const fs::path& partial, const fs::path& target,
                      int keep) {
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

}  // namespace tandem::internal
