#include "tandem/envs/gym/trail.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

constexpr char kResetMove = 'R';
constexpr char kStepMove = 'S';

// Plays the rows' moves side by side.
class Replayer {
 public:
  Replayer(PythonBatch& batch, std::span<const Trail* const> trails)
      : batch_(batch),
        trails_(trails),
        mask_(trails.size()),
        digests_(trails.size()) {
    for (const Trail* trail : trails) moves_.emplace_back(trail->moves);
  }

  std::string Run(const Deadline& deadline) {
    SetStarts();
    while (std::ranges::any_of(moves_, &std::string_view::size)) {
      ResetRows();
      const std::string generators = batch_.GetGenerators();
      while (!Choose(kResetMove) && Choose(kStepMove)) {
        StepRows();
        if (deadline.Passed())
          return "that takes over half of worker_timeout_s";
      }
      // What they drew then depended on the other rows.
      if (batch_.GetGenerators() != generators) {
        return "its steps draw from a global random generator, and not from "
               "np_random";
      }
    }
    for (size_t row = 0; row < trails_.size(); ++row) {
      if (digests_[row] != trails_[row]->digest)
        return "the same seed and actions gave other observations or rewards";
    }
    return "";
  }

 private:
  // Sets the mask to the rows whose next move is of this kind, and says whether
  // there are any.
  bool Choose(char kind) {
    std::ranges::transform(moves_, mask_.begin(), [&](std::string_view moves) {
      return moves.starts_with(kind);
    });
    return std::ranges::count(mask_, 1) > 0;
  }

  // Returns what follows the kind of the row's next move.
  std::string_view Take(size_t row, size_t size) {
    const std::string_view move = ByteReader(moves_[row]).ReadRaw(1 + size);
    moves_[row].remove_prefix(move.size());
    return move.substr(1);
  }

  void AddToDigests() {
    for (int64_t row = 0; row < batch_.rows(); ++row) {
      if (mask_[row] != 0) digests_[row] = batch_.Digest(row, digests_[row]);
    }
  }

  // After a reset, since an environment may build its parts only then.
  void SetStarts() {
    std::vector<std::string_view> starts;
    for (size_t row = 0; row < trails_.size(); ++row) {
      mask_[row] = static_cast<uint8_t>(
          !starts.emplace_back(trails_[row]->start).empty());
    }
    batch_.Reset(mask_, std::vector<uint32_t>(mask_.size()));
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
    batch_.Reset(mask_, seeds);
    AddToDigests();
  }

  void StepRows() {
    const size_t size = batch_.action_bytes();
    std::string actions(mask_.size() * size, '\0');
    for (size_t row = 0; row < mask_.size(); ++row) {
      if (mask_[row] != 0) actions.replace(row * size, size, Take(row, size));
    }
    batch_.Step(mask_, actions);
    AddToDigests();
  }

  PythonBatch& batch_;
  std::span<const Trail* const> trails_;
  std::vector<std::string_view> moves_;  // Those still to be played.
  std::vector<uint8_t> mask_;
  std::vector<uint32_t> digests_;
};

}  // namespace

void Trail::AddReset(uint32_t seed, const PythonBatch& batch, int64_t row) {
  moves += kResetMove;
  const auto bytes = std::bit_cast<std::array<char, sizeof(seed)>>(seed);
  moves.append(bytes.data(), bytes.size());
  digest = batch.Digest(row, digest);
}

void Trail::AddStep(std::string_view action, const PythonBatch& batch,
                    int64_t row) {
  moves += kStepMove;
  moves += action;
  ++steps;
  digest = batch.Digest(row, digest);
}

void Trail::Write(ByteWriter& out) const {
  out.WriteString(start);
  out.WriteString(moves);
  out.Write(steps);
  out.Write(digest);
}

Trail Trail::Read(ByteReader& in) {
  return {.start = std::string(in.ReadString()),
          .moves = std::string(in.ReadString()),
          .steps = in.Read<int64_t>(),
          .digest = in.Read<uint32_t>()};
}

std::string Replay(PythonBatch& batch, std::span<const Trail* const> trails,
                   const Deadline& deadline) {
  try {
    return Replayer(batch, trails).Run(deadline);
  } catch (const StatusError& error) {
    if (error.code() == absl::StatusCode::kUnavailable) throw;
    // Such as an action that is illegal, now that the episode has gone another
    // way. The last line of a traceback has the exception.
    const std::string_view text = error.what();
    return absl::StrCat("it failed with ", text.substr(text.rfind('\n') + 1));
  }
}

}  // namespace tandem::internal
