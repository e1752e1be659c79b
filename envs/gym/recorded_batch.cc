#include "tandem/envs/gym/recorded_batch.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/base/status.h"
#include "tandem/envs/core/info_log.h"

namespace tandem::internal {
namespace {

const ActionLog* EitherOf(const std::optional<ActionLog>& first,
                          const std::optional<ActionLog>& second) {
  if (first) return &*first;
  return second ? &*second : nullptr;
}

}  // namespace

void RecordedBatch::SendReset(PythonBatch::Mask mask,
                              std::vector<uint32_t> seeds) {
  Drain();
  mask_.assign(mask.begin(), mask.end());
  seeds_ = std::move(seeds);
  python_->SendReset(mask_, seeds_);
  sent_ = Sent::kReset;
}

void RecordedBatch::SendStep(std::string actions, std::vector<uint32_t> seeds) {
  Drain();
  mask_.clear();
  for (const Row& row : rows_) {
    TORCH_CHECK(row.phase != Phase::kNeverReset, "row ", mask_.size(),
                " was stepped before it was reset");
    mask_.push_back(static_cast<uint8_t>(row.phase == Phase::kRunning));
  }
  actions_ = std::move(actions);
  seeds_ = std::move(seeds);
  python_->SendStep(mask_, actions_, seeds_);
  sent_ = Sent::kStep;
}

void RecordedBatch::Receive() {
  const Sent sent = std::exchange(sent_, Sent::kNothing);
  python_->Receive();
  sent == Sent::kReset ? RecordReset() : RecordStep();
}

void RecordedBatch::Drain() {
  while (awaits_answer()) Receive();
}

void RecordedBatch::RecordReset() {
  std::vector<bool> goes_on(mask_.size());
  InfoLog::ForEach(python_->info(), [&](const InfoLog::Entry& entry) {
    if (entry.name == InfoLog::kGameGoesOn) goes_on.at(entry.row) = true;
  });
  for (int64_t i = 0; i < python_->rows(); ++i) {
    if (mask_[i] == 0) continue;
    Row& row = rows_[i];
    row.phase = Phase::kRunning;
    if (!goes_on[i]) row.episode.emplace();
    if (!python_->seeds_episodes()) row.episode.reset();
    const uint32_t checksum = python_->Checksum(i);
    for (std::optional<ActionLog>* log : {&row.episode, &row.recent}) {
      if (*log) (*log)->AddReset(seeds_[i], checksum);
    }
  }
}

void RecordedBatch::RecordStep() {
  const auto flags = std::span(python_->outputs()).last(2);
  const size_t size = python_->action_bytes();
  for (int64_t i = 0; i < python_->rows(); ++i) {
    if (mask_[i] == 0) continue;
    Row& row = rows_[i];
    if (flags[0][i] != 0 || flags[1][i] != 0) row.phase = Phase::kEnded;
    if (!row.episode && !row.recent) continue;
    const uint32_t checksum = python_->Checksum(i);
    for (std::optional<ActionLog>* log : {&row.episode, &row.recent}) {
      if (!*log) continue;
      (*log)->AddStep(std::string_view(actions_).substr(i * size, size),
                      checksum);
      if ((*log)->IsTooLong()) log->reset();
    }
  }
  if (seeds_.empty()) return;
  for (size_t i = 0; i < rows_.size(); ++i) {
    mask_[i] = static_cast<uint8_t>(rows_[i].phase == Phase::kEnded);
    if (mask_[i] != 0) sent_ = Sent::kReset;
  }
}

std::optional<std::string> RecordedBatch::Save() {
  Drain();
  ByteWriter out;
  out.Write(python_->rows());
  bool complete = replays_;
  for (Row& row : rows_) {
    // Without a step, nothing would check the state.
    if (row.recent && row.recent->steps == 0) row.recent.reset();
    complete = complete && (row.episode || row.recent);
    out.Write(static_cast<uint8_t>(row.phase));
    for (const std::optional<ActionLog>* log : {&row.episode, &row.recent}) {
      out.Write(log->has_value());
      if (*log) (*log)->Write(out);
    }
  }
  StartRecentTrails();
  if (!complete) return std::nullopt;
  out.WriteString(python_->GetGenerators());
  return std::move(out).Finish();
}

void RecordedBatch::Load(std::string_view snapshot) {
  Drain();
  ByteReader in(snapshot);
  std::vector<Row> rows = ReadRows(in);
  const std::string_view generators = in.ReadString();
  in.ExpectEnd();

  std::ranges::fill(rows_, Row());
  const std::string failure = ReplayRows(rows);
  replays_ = failure.empty();
  if (!replays_) {
    throw StatusError(absl::StatusCode::kDataLoss,
                      "the episodes do not replay: " + failure);
  }
  rows_ = std::move(rows);
  StartRecentTrails();
  python_->SetGenerators(generators);
}

std::vector<RecordedBatch::Row> RecordedBatch::ReadRows(ByteReader& in) const {
  const auto count = in.Read<int64_t>();
  TORCH_CHECK(count == python_->rows(), "the snapshot is of ", count,
              " environments, not of ", python_->rows());
  const auto read = [&] {
    return in.ReadBool() ? std::optional(ActionLog::Read(in)) : std::nullopt;
  };
  std::vector<Row> rows(count);
  for (Row& row : rows) {
    row = {.phase = static_cast<Phase>(in.Read<uint8_t>()),
           .episode = read(),
           .recent = read()};
    TORCH_CHECK(row.episode || row.recent, "the snapshot lacks an episode");
  }
  return rows;
}

std::string RecordedBatch::ReplayRows(const std::vector<Row>& rows) {
  std::vector<const ActionLog*> quick;
  std::vector<const ActionLog*> whole;
  for (const Row& row : rows) {
    quick.push_back(EitherOf(row.recent, row.episode));
    whole.push_back(EitherOf(row.episode, row.recent));
  }
  // It must end before whoever waits for this shard gives up.
  const double deadline = process().waited_s() + process().timeout_s() / 2;
  std::string failure = Replay(*python_, quick, deadline);
  if (failure.empty() || whole == quick) return failure;
  return Replay(*python_, whole, deadline);
}

void RecordedBatch::StartRecentTrails() {
  std::vector<std::string> states;
  if (has_states_ && replays_ &&
      std::ranges::count(rows_, Phase::kNeverReset, &Row::phase) == 0) {
    states = python_->GetStates();
    has_states_ = !states.empty();
  }
  for (size_t i = 0; i < rows_.size(); ++i) {
    rows_[i].recent.reset();
    if (!states.empty())
      rows_[i].recent = ActionLog{.start = std::move(states[i])};
  }
}

}  // namespace tandem::internal
