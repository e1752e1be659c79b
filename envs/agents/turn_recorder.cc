#include "tandem/envs/agents/turn_recorder.h"

#include <algorithm>

#include "tandem/envs/core/step_layout.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {

TurnRecorder::TurnRecorder(const TensorDict& turn, const TensorDict& padding,
                           int64_t steps)
    : recorded_(ZeroSteps(turn, steps)),
      from_turn_(turn, recorded_),
      from_padding_(padding, recorded_),
      counts_(turn.batch_size().front()) {}

void TurnRecorder::Add(RowCopier::Rows rows) {
  const int64_t steps = recorded_.batch_size().front();
  places_.clear();
  for (const int64_t row : rows) {
    TORCH_CHECK(counts_[row] < steps, "there is no room for another turn");
    places_.push_back(counts_[row]++ * std::ssize(counts_) + row);
  }
  from_turn_.Copy(rows, places_);
}

void TurnRecorder::Finish() {
  const int64_t steps = recorded_.batch_size().front();
  const auto width = std::ssize(counts_);
  auto* done = recorded_[{"next", "done"}].data_ptr<bool>();
  auto* truncated = recorded_[{"next", "truncated"}].data_ptr<bool>();
  std::vector<int64_t> rows;
  for (int64_t t = std::ranges::min(counts_); t < steps; ++t) {
    rows.clear();
    places_.clear();
    for (int64_t row = 0; row < width; ++row) {
      if (counts_[row] > t) continue;
      rows.push_back(row);
      places_.push_back(t * width + row);
      const int64_t last = places_.back() - width;
      if (counts_[row] == t && t > 0 && !done[last])
        done[last] = truncated[last] = true;
    }
    from_padding_.Copy(rows, places_);
  }
  std::ranges::fill(counts_, 0);
}

}  // namespace tandem::internal
