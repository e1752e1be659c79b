#include "tandem/replay/replay_files.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tandem/base/args.h"
#include "tandem/base/file.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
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

int64_t RowsInAPart(const ReplayBuffer& buffer) {
  int64_t bytes = 1;
  for (const auto& [key, leaf] : buffer.Rows(buffer.written() - 1, 1).Leaves())
    bytes += static_cast<int64_t>(leaf.nbytes());
  return std::max<int64_t>(
      std::min(kMaxPartBytes / bytes, buffer.options().capacity / kPartsWanted),
      1);
}

bool Link(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::copy(from, to,
           fs::copy_options::recursive | fs::copy_options::create_hard_links,
           error);
  if (error) {
    fs::remove_all(to);
    return false;
  }
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(to)) {
    if (entry.is_directory()) File::Open(entry.path()).Sync();
  }
  File::Open(to).Sync();
  return true;
}

// By the index that follows each one's last row.
std::map<int64_t, TensorDict> PartsIn(const fs::path& folder,
                                      const std::set<fs::path>& lost = {}) {
  std::map<int64_t, TensorDict> parts;
  for (const std::string& name : File::Open(folder).List()) {
    const std::optional<int64_t> end =
        ParseInteger(absl::StripPrefix(name, kRows));
    if (IsRowsOfReplay(name) && end && !lost.contains(folder / name))
      parts.emplace(*end, OrThrow(LoadMapped(folder / name)));
  }
  return parts;
}

}  // namespace

void WriteReplay(const ReplayBuffer& buffer, const fs::path& folder,
                 const fs::path& earlier) {
  const int64_t written = buffer.written();
  OrThrow(Save(buffer.Save(written), folder / kState));
  if (written == 0) return;
  const int64_t rows = RowsInAPart(buffer);
  for (int64_t first = written - buffer.size(); first < written;) {
    const int64_t end = std::min((first / rows + 1) * rows, written);
    const std::string name = absl::StrCat(kRows, end);
    if (earlier.empty() || !Link(earlier / name, folder / name))
      OrThrow(Save(buffer.Rows(first, end - first), folder / name));
    first = end;
  }
  File::Open(folder).Sync();
}

void ReadReplay(ReplayBuffer& buffer, const fs::path& folder) {
  const TensorDict state = OrThrow(LoadMapped(folder / kState));
  std::vector<TensorDict> saves;
  for (const auto& [end, rows] : PartsIn(folder)) {
    saves.push_back(
        state.ShallowCopy().Set("written", Int64Scalar(end)).Set("rows", rows));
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
  std::multimap<double, TensorDict> shares;
  for (const fs::path& folder : folders) {
    const TensorDict state = OrThrow(LoadMapped(folder / kState));
    const auto written = state["written"].item<int64_t>();
    const int64_t oldest = written - state["capacity"].item<int64_t>();
    for (const auto& [end, rows] : PartsIn(folder, lost)) {
      const int64_t first = end - rows.batch_size()[0];
      int64_t own = std::max(first, oldest);
      while (own % count != index) ++own;
      if (own >= end) continue;
      shares.emplace(static_cast<double>(end) / static_cast<double>(written),
                     rows.Apply(
                         [&](const at::Tensor& leaf) {
                           return leaf.slice(0, own - first, std::nullopt,
                                             count);
                         },
                         {(end - own + count - 1) / count}));
    }
  }
  for (const auto& [age, rows] : shares) buffer.Extend(rows);
}

}  // namespace tandem::internal
