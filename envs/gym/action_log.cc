#include "tandem/envs/gym/action_log.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/checksum.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

constexpr char kResetMove = 'R';
constexpr char kStepMove = 'S';

std::array<char, sizeof(uint32_t)> BytesOfWord(uint32_t word) {
  return std::bit_cast<std::array<char, sizeof(word)>>(word);
}

uint32_t Digested(uint32_t digest, uint32_t checksum) {
  const auto bytes = BytesOfWord(checksum);
  return Crc32c({bytes.data(), bytes.size()}, digest);
}

// Plays the rows' moves side by side, so that all end together: a vector
// environment cannot hold a row still, but it can start one late.
class Replayer {
 public:
  Replayer(PythonBatch& batch, std::span<const ActionLog* const> logs)
      : batch_(batch), logs_(logs), mask_(logs.size()), digests_(logs.size()) {
    for (const ActionLog* log : logs) {
      moves_.emplace_back(log->moves);
      left_ = std::max(left_, log->steps);
    }
  }

  std::string Run(double until_waited_s) {
    SetStarts();
    while (std::ranges::any_of(moves_, &std::string_view::size)) {
      ResetRows();
      const std::string generators = batch_.GetGenerators();
      while (!Choose(kResetMove) && Choose(kStepMove)) {
        StepRows();
        if (batch_.process().waited_s() > until_waited_s)
          return "that takes over half of worker_timeout_s";
      }
      // What they drew then depended on the other rows.
      if (batch_.GetGenerators() != generators) {
        return "its steps draw from a global random generator, and not from "
               "np_random";
      }
    }
    for (size_t row = 0; row < logs_.size(); ++row) {
      if (digests_[row] != logs_[row]->digest)
        return "the same seed and actions gave other observations or rewards";
    }
    return "";
  }

 private:
  // Sets the mask to the rows whose turn has come and whose next move is of
  // this kind, and says whether there are any.
  bool Choose(char kind) {
    for (size_t row = 0; row < mask_.size(); ++row) {
      mask_[row] = static_cast<uint8_t>(logs_[row]->steps >= left_ &&
                                        moves_[row].starts_with(kind));
    }
    return std::ranges::count(mask_, 1) > 0;
  }

  // Returns what follows the kind of the row's next move.
  std::string_view Take(size_t row, size_t size) {
    const std::string_view move = ByteReader(moves_[row]).ReadRaw(1 + size);
    moves_[row].remove_prefix(move.size());
    return move.substr(1);
  }

  void ReceiveAndDigest() {
    batch_.Receive();
    for (int64_t row = 0; row < batch_.rows(); ++row) {
      if (mask_[row] != 0)
        digests_[row] = Digested(digests_[row], batch_.Checksum(row));
    }
  }

  // After a reset, since an environment may build its parts only then.
  void SetStarts() {
    std::vector<std::string_view> starts;
    for (size_t row = 0; row < logs_.size(); ++row) {
      mask_[row] =
          static_cast<uint8_t>(!starts.emplace_back(logs_[row]->start).empty());
    }
    batch_.SendReset(mask_, std::vector<uint32_t>(mask_.size()));
    batch_.Receive();
    batch_.SetStates(starts);
  }

  void ResetRows() {
    TORCH_CHECK(Choose(kStepMove) || Choose(kResetMove),
                "the snapshot has a move of an unknown kind");
    if (!Choose(kResetMove)) return;
    std::vector<uint32_t> seeds(mask_.size());
    for (size_t row = 0; row < mask_.size(); ++row) {
      if (mask_[row] != 0)
        seeds[row] = ByteReader(Take(row, sizeof(uint32_t))).Read<uint32_t>();
    }
    batch_.SendReset(mask_, seeds);
    ReceiveAndDigest();
  }

  void StepRows() {
    const size_t size = batch_.action_bytes();
    std::string actions(mask_.size() * size, '\0');
    for (size_t row = 0; row < mask_.size(); ++row) {
      if (mask_[row] != 0) actions.replace(row * size, size, Take(row, size));
    }
    batch_.SendStep(mask_, actions);
    --left_;
    ReceiveAndDigest();
  }

  PythonBatch& batch_;
  std::span<const ActionLog* const> logs_;
  std::vector<std::string_view> moves_;  // Those still to be played.
  int64_t left_ = 0;                     // Steps.
  std::vector<uint8_t> mask_;
  std::vector<uint32_t> digests_;
};

}  // namespace

void ActionLog::AddReset(uint32_t seed, uint32_t checksum) {
  moves += kResetMove;
  const auto bytes = BytesOfWord(seed);
  moves.append(bytes.data(), bytes.size());
  digest = Digested(digest, checksum);
}

void ActionLog::AddStep(std::string_view action, uint32_t checksum) {
  moves += kStepMove;
  moves += action;
  ++steps;
  digest = Digested(digest, checksum);
}

void ActionLog::Write(ByteWriter& out) const {
  out.WriteString(start);
  out.WriteString(moves);
  out.Write(steps);
  out.Write(digest);
}

ActionLog ActionLog::Read(ByteReader& in) {
  return {.start = std::string(in.ReadString()),
          .moves = std::string(in.ReadString()),
          .steps = in.Read<int64_t>(),
          .digest = in.Read<uint32_t>()};
}

std::string Replay(PythonBatch& batch, std::span<const ActionLog* const> logs,
                   double until_waited_s) {
  try {
    return Replayer(batch, logs).Run(until_waited_s);
  } catch (const StatusError& error) {
    if (error.code() == absl::StatusCode::kUnavailable) throw;
    // Such as an action that is illegal, now that the episode has gone another
    // way. The last line of a traceback has the exception.
    const std::string_view text = error.what();
    return absl::StrCat("it failed with ", text.substr(text.rfind('\n') + 1));
  }
}

}  // namespace tandem::internal
