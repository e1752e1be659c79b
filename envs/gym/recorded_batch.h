#ifndef TANDEM_ENVS_GYM_RECORDED_BATCH_H_
#define TANDEM_ENVS_GYM_RECORDED_BATCH_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/envs/gym/python_batch.h"
#include "tandem/envs/gym/trail.h"

namespace tandem::internal {

// A PythonBatch with snapshots, which are trails: loading one replays it, and
// checks that the environment gives what it gave before.
//
// An environment with state calls has a second trail, from its state at the
// previous Save. That is never longer than an unroll, and its replay shows
// whether the state was complete. Not thread-safe.
class RecordedBatch {
 public:
  explicit RecordedBatch(std::unique_ptr<PythonBatch> python)
      : python_(std::move(python)), rows_(python_->rows()) {}

  const PythonBatch& python() const { return *python_; }

  void Reset(PythonBatch::Mask mask, std::span<const uint32_t> seeds);
  // Gymnasium forbids a step after an episode's end, so such a row stays as it
  // is.
  void Step(std::string_view actions);

  // Nothing while a trail is too long, or once a Load has failed.
  std::optional<std::string> Save();
  // Throws a StatusError with the code DataLoss if the episodes do not replay.
  // Every row then needs a reset.
  void Load(std::string_view snapshot);

 private:
  enum class Phase : uint8_t { kNeverReset, kRunning, kEnded };

  struct Row {
    Phase phase = Phase::kNeverReset;
    // Either is dropped when it grows too long.
    std::optional<Trail> episode = Trail();  // Since the game began.
    std::optional<Trail> recent;             // Since the last Save.
  };

  std::vector<Row> ReadRows(ByteReader& in) const;
  // As Replay, with the trails that each row has.
  std::string ReplayRows(const std::vector<Row>& rows);
  void StartRecentTrails();

  std::unique_ptr<PythonBatch> python_;
  std::vector<Row> rows_;
  bool has_states_ = true;  // Until it has once given none.
  bool replays_ = true;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_GYM_RECORDED_BATCH_H_
