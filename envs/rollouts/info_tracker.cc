#include "tandem/envs/rollouts/info_tracker.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/envs/core/warnings.h"

namespace tandem::internal {
namespace {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

}  // namespace

InfoTracker::InfoTracker(int64_t rows, std::vector<std::string> sums)
    : sums_(std::move(sums)), joined_late_(rows) {}

InfoLog* InfoTracker::Begin(bool restarts) {
  log_.Truncate(0);
  ends_.clear();
  if (restarts) {
    names_.clear();
    joined_late_.assign(joined_late_.size(), false);
  }
  return &log_;
}

std::vector<InfoTracker::Game> InfoTracker::Finish(const TensorDict& rollout) {
  const int64_t steps = rollout.batch_size().back();
  const at::Tensor flags = rollout.Get({"next", "done"}).cpu().contiguous();
  const auto* done = flags.const_data_ptr<bool>();
  if (!EntriesOf(0).empty()) joined_late_ = GoingOn(0);
  Take(EntriesOf(0), /*of_reset=*/true);

  std::vector<Game> ended;
  for (int64_t t = 0; t < steps; ++t) {
    Take(EntriesOf(2 * t + 1), /*of_reset=*/false);
    const std::vector<bool> goes_on = GoingOn(2 * t + 2);
    for (int64_t row = 0; row < std::ssize(goes_on); ++row) {
      if (!done[row * steps + t] || goes_on[row]) continue;
      ended.push_back({row, Running(row), joined_late_[row]});
      joined_late_[row] = false;
      for (auto& [name, column] : names_) column.rows[row] = kNoValue;
    }
    Take(EntriesOf(2 * t + 2), /*of_reset=*/true);
  }
  return ended;
}

InfoValues InfoTracker::Running(int64_t row) const {
  InfoValues values;
  for (const auto& [name, column] : names_) {
    if (!std::isnan(column.rows[row])) values[name] = column.rows[row];
  }
  return values;
}

std::string InfoTracker::Save() const {
  InfoLog saved;
  for (const auto& [name, column] : names_) {
    for (int64_t row = 0; row < std::ssize(column.rows); ++row) {
      if (!std::isnan(column.rows[row]))
        saved.Add({row, column.rows[row], name});
    }
  }
  return std::string(saved.bytes());
}

void InfoTracker::Load(std::string_view saved) {
  names_.clear();
  Take(saved, /*of_reset=*/false);
}

std::string_view InfoTracker::EntriesOf(size_t call) const {
  const size_t start = call == 0 ? 0 : ends_.at(call - 1);
  return log_.bytes().substr(start, ends_.at(call) - start);
}

std::vector<bool> InfoTracker::GoingOn(size_t call) const {
  std::vector<bool> rows(joined_late_.size());
  InfoLog::ForEach(EntriesOf(call), [&](const InfoLog::Entry& entry) {
    if (entry.name == InfoLog::kGameGoesOn && entry.row < std::ssize(rows))
      rows[entry.row] = entry.value > 0;
  });
  return rows;
}

void InfoTracker::Take(std::string_view entries, bool of_reset) {
  InfoLog::ForEach(entries, [&](const InfoLog::Entry& entry) {
    TORCH_CHECK(entry.row < std::ssize(joined_late_), "the info ", entry.name,
                " is for row ", entry.row, ", but the environment has only ",
                joined_late_.size());
    if (!std::isfinite(entry.value) || entry.name == InfoLog::kGameGoesOn)
      return;
    Column* column = ColumnOf(entry.name);
    if (column == nullptr || (column->is_sum && of_reset)) return;
    double& value = column->rows[entry.row];
    value = entry.value + (column->is_sum && !std::isnan(value) ? value : 0);
  });
}

InfoTracker::Column* InfoTracker::ColumnOf(std::string_view name) {
  if (const auto found = names_.find(name); found != names_.end())
    return &found->second;
  if (names_.size() == kMaxNames || name.size() > kMaxNameBytes) {
    WarnOnce(absl::StrCat("info may have ", kMaxNames, " names of ",
                          kMaxNameBytes, " bytes; the others are left out"));
    return nullptr;
  }
  Column column = {.is_sum = std::ranges::count(sums_, name) > 0,
                   .rows = std::vector(joined_late_.size(), kNoValue)};
  return &names_.emplace(name, std::move(column)).first->second;
}

}  // namespace tandem::internal
