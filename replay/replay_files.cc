#include "tandem/replay/replay_files.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tandem/base/args.h"
#include "tandem/base/files/file.h"
#include "tandem/base/memory.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/encoding/codec.h"
#include "tandem/tensordict/encoding/folding.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kState = "state";
constexpr std::string_view kRows = "rows-";
constexpr int64_t kMaxPartBytes = int64_t{1} << 28;
// The newest part is written again until it is full, and each costs a few
// syncs.
constexpr int64_t kPartsWanted = 16;

// That of a part with chunks. One without is its rows, and has no number.
constexpr int64_t kFoldedVersion = 2;

std::string PartName(int64_t end) { return absl::StrCat(kRows, end); }

TensorDict AsStored(const Folded& part) {
  if (part.chunks.Keys().empty()) return part.rows;
  return {{{"format_version", Int64Scalar(kFoldedVersion)},
           {"rows", part.rows},
           {"chunks", part.chunks}},
          {}};
}

Folded FromStored(const TensorDict& stored) {
  if (stored.batch_dims() > 0) return {.rows = stored};
  const auto version = stored["format_version"].item<int64_t>();
  TORCH_CHECK(version == kFoldedVersion, "rows of replay have version ",
              version, ", and this build reads up to version ", kFoldedVersion);
  return {stored.GetNested("rows"), stored.GetNested("chunks")};
}

bool Link(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::copy(from, to,
           fs::copy_options::recursive | fs::copy_options::create_hard_links,
           error);
  if (error) fs::remove_all(to);
  return !error;
}

// By the index that follows each one's last row.
std::map<int64_t, Folded> PartsIn(const fs::path& folder,
                                  const std::set<fs::path>& lost = {}) {
  std::map<int64_t, Folded> parts;
  for (const std::string& name : File::Open(folder).List()) {
    const std::optional<int64_t> end =
        ParseInteger(absl::StripPrefix(name, kRows));
    if (IsRowsOfReplay(name) && end && !lost.contains(folder / name))
      parts.emplace(*end, FromStored(OrThrow(LoadMapped(folder / name))));
  }
  return parts;
}

}  // namespace

ReplaySnapshot::ReplaySnapshot(const ReplayBuffer& buffer, fs::path folder,
                               fs::path earlier)
    : buffer_(buffer),
      folder_(std::move(folder)),
      earlier_(std::move(earlier)),
      state_(buffer.Save(buffer.written())) {
  const int64_t written = buffer.written();
  if (written == 0) return;
  const TensorDict example = buffer.Rows(written - 1, 1);
  folded_ = !ChunkingsOf(example).empty();
  int64_t bytes = 1;
  bool on_device = false;
  for (const auto& [key, leaf] : example.Leaves()) {
    bytes += static_cast<int64_t>(leaf.nbytes());
    on_device = on_device || !leaf.is_cpu();
  }
  const int64_t rows = std::max<int64_t>(
      std::min(kMaxPartBytes / bytes, buffer.options().capacity / kPartsWanted),
      1);
  for (int64_t first = written - buffer.size(); first < written;
       first = ends_[first])
    ends_[first] = std::min((first / rows + 1) * rows, written);
  HoldRows(buffer, ends_);
  // Another thread's use of the device could spoil a capture.
  if (on_device) TakeFromDevice();
}

// NOLINTNEXTLINE(bugprone-exception-escape): it only frees memory.
ReplaySnapshot::~ReplaySnapshot() { HoldRows(buffer_, {}); }

void ReplaySnapshot::LinkParts() {
  if (earlier_.empty()) return;
  fs::create_directories(folder_);
  std::erase_if(ends_, [this](const auto& part) {
    return Link(earlier_ / PartName(part.second),
                folder_ / PartName(part.second));
  });
  HoldRows(buffer_, ends_);
}

void ReplaySnapshot::TakeFromDevice() {
  LinkParts();
  int64_t room = PhysicalMemory() / 16;
  for (const auto& [first, end] : std::exchange(ends_, {})) {
    const TensorDict part = AsStored(TakeHeldRows(buffer_, first)).To(at::kCPU);
    room -= DataBytes(part);
    if (room >= 0) {
      copies_[end] = part;
    } else {
      OrThrow(Save(part, folder_ / PartName(end)));
    }
  }
}

void ReplaySnapshot::Write() {
  LinkParts();
  OrThrow(Save(state_, folder_ / kState));
  for (const auto& [end, part] : std::exchange(copies_, {}))
    OrThrow(Save(part, folder_ / PartName(end)));
  for (const auto& [first, end] : ends_) {
    OrThrow(
        Save(AsStored(TakeHeldRows(buffer_, first)), folder_ / PartName(end)));
  }
  // For the links.
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(folder_)) {
    if (entry.is_directory()) File::Open(entry.path()).Sync();
  }
  File::Open(folder_).Sync();
}

void ReadReplay(ReplayBuffer& buffer, const fs::path& folder) {
  const TensorDict state = OrThrow(LoadMapped(folder / kState));
  std::vector<TensorDict> saves;
  for (const auto& [end, part] : PartsIn(folder)) {
    saves.push_back(state.ShallowCopy()
                        .Set("written", Int64Scalar(end))
                        .Set("rows", part.rows)
                        .Set("chunks", part.chunks));
  }
  saves.push_back(state);
  buffer.Load(saves);
}

bool IsRowsOfReplay(const fs::path& name) {
  return name.string().starts_with(kRows);
}

void ReadShareOfReplays(ReplayBuffer& buffer,
                        const std::vector<fs::path>& folders, int64_t index,
                        int64_t count, const std::set<fs::path>& lost) {
  const ReplayOptions& options = buffer.options();
  if (options.transform != nullptr ||
      std::holds_alternative<SliceSampling>(options.sampling)) {
    throw ArgError(
        "a replay buffer with slices or a transform must be whole, and have as "
        "many learners as there were");
  }
  // By age, as the share of its buffer's life that came before its end.
  std::multimap<double, Folded> shares;
  for (const fs::path& folder : folders) {
    const TensorDict state = OrThrow(LoadMapped(folder / kState));
    const auto written = state["written"].item<int64_t>();
    const int64_t oldest = written - state["capacity"].item<int64_t>();
    for (const auto& [end, part] : PartsIn(folder, lost)) {
      const int64_t first = end - part.rows.batch_size()[0];
      int64_t own = std::max(first, oldest);
      while (own % count != index) ++own;
      if (own >= end) continue;
      const TensorDict rows = part.rows.Apply(
          [&](const at::Tensor& leaf) {
            return leaf.slice(0, own - first, std::nullopt, count);
          },
          {(end - own + count - 1) / count});
      shares.emplace(static_cast<double>(end) / static_cast<double>(written),
                     Folded{rows, part.chunks});
    }
  }
  for (const auto& [age, part] : shares) buffer.Extend(Unfold(part));
}

}  // namespace tandem::internal
