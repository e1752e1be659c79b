#ifndef TANDEM_ENVS_GYM_RECORDED_BATCH_H_
#define TANDEM_ENVS_GYM_RECORDED_BATCH_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/envs/gym/action_log.h"
#include "tandem/envs/gym/python_batch.h"

namespace tandem::internal {

// A PythonBatch with snapshots, which are action logs: loading one replays it,
// and checks that the environment gives what it gave before.
//
// An environment with state calls has a second action log, from its state at
// the previous Save. That is never longer than an unroll, and its replay shows
// whether the state was complete. Not thread-safe.
class RecordedBatch {
 public:
  explicit RecordedBatch(std::unique_ptr<PythonBatch> python)
      : python_(std::move(python)), rows_(python_->rows()) {}

  const PythonBatch& python() const { return *python_; }

  PythonProcess& process() { return python_->process(); }

  // Receive must follow either.
  void SendReset(PythonBatch::Mask mask, std::vector<uint32_t> seeds);
  // Gymnasium forbids a step after an episode's end, so such a row stays as it
  // is.
  // With seeds, the reset of the rows that end counts as sent once the step has
  // been received.
  void SendStep(std::string actions, std::vector<uint32_t> seeds);
  bool awaits_answer() const { return sent_ != Sent::kNothing; }
  void Receive();

  // Nothing while a action log is too long, or once a Load has failed.
  std::optional<std::string> Save();
  // Throws a StatusError with the code DataLoss if the episodes do not replay.
  // Every row then needs a reset.
  void Load(std::string_view snapshot);

 private:
  enum class Phase : uint8_t { kNeverReset, kRunning, kEnded };

  enum class Sent : uint8_t { kNothing, kReset, kStep };

  struct Row {
    Phase phase = Phase::kNeverReset;
    // Either is dropped when it grows too long.
    std::optional<ActionLog> episode = ActionLog();  // Since the game began.
    std::optional<ActionLog> recent;                 // Since the last Save.
  };

  // Takes an answer that an error elsewhere has left unread.
  void Drain();
  void RecordReset();
  void RecordStep();
  std::vector<Row> ReadRows(ByteReader& in) const;
  // As Replay, with the action logs that each row has.
  std::string ReplayRows(const std::vector<Row>& rows);
  void StartRecentTrails();

  std::unique_ptr<PythonBatch> python_;
  std::vector<Row> rows_;
  bool has_states_ = true;  // Until it has once given none.
  bool replays_ = true;

  // The last request.
  Sent sent_ = Sent::kNothing;
  std::vector<uint8_t> mask_;
  std::vector<uint32_t> seeds_;
  std::string actions_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_GYM_RECORDED_BATCH_H_
