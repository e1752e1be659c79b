// Connect Four, with the spaces and rewards of PettingZoo's connect_four_v3.

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tandem/envs/registry.h"

namespace tandem::internal {
namespace {

class ConnectFour {
 public:
  // Each player's pieces: the bit kStride * column + height. The spare bit
  // above each column keeps a line from running into the next.
  struct State {
    std::array<uint64_t, 2> pieces;
  };

  static std::vector<std::string> Agents() { return {"player_0", "player_1"}; }

  // From the top row down: the agent's own pieces, and then the other's.
  static EnvSpecs Specs(int /*agent*/) {
    return {.observation = Bounded(0, 1, {kRows, kColumns, 2}),
            .action = Categorical(kColumns)};
  }

  static State Reset(Rng& /*rng*/) { return {}; }

  static bool Acts(const State& state, int agent) {
    return Played(state) % 2 == agent;
  }

  static void Mask(const State& state, int /*agent*/, std::span<bool> allowed) {
    for (int column = 0; column < kColumns; ++column)
      allowed[column] = Height(state, column) < kRows;
  }

  static void Step(State& state, const JointAction& moves,
                   std::span<Outcome> outcomes, Rng& /*rng*/) {
    const int mover = Played(state) % 2;
    const auto column = static_cast<int>(moves.Index(mover));
    state.pieces[mover] |= uint64_t{1}
                           << (kStride * column + Height(state, column));
    if (HasLine(state.pieces[mover])) {
      outcomes[mover] = {.reward = 1, .terminated = true};
      outcomes[1 - mover] = {.reward = -1, .terminated = true};
    } else if (Played(state) == kRows * kColumns) {
      outcomes[0].terminated = outcomes[1].terminated = true;
    }
  }

  static void Observe(const State& state, int agent, std::span<float> zeros) {
    for (int plane = 0; plane < 2; ++plane) {
      for (uint64_t left = state.pieces[agent ^ plane]; left != 0;
           left &= left - 1) {
        const int bit = std::countr_zero(left);
        const int row = kRows - 1 - bit % kStride;
        zeros[(row * kColumns + bit / kStride) * 2 + plane] = 1;
      }
    }
  }

 private:
  static constexpr int kRows = 6;
  static constexpr int kColumns = 7;
  static constexpr int kStride = kRows + 1;

  static uint64_t Taken(const State& state) {
    return state.pieces[0] | state.pieces[1];
  }
  static int Played(const State& state) { return std::popcount(Taken(state)); }
  static int Height(const State& state, int column) {
    return std::countr_one(Taken(state) >> (kStride * column));
  }

  static bool HasLine(uint64_t pieces) {
    uint64_t lines = 0;
    for (const int step : {1, kStride - 1, kStride, kStride + 1}) {
      const uint64_t pairs = pieces & (pieces >> step);
      lines |= pairs & (pairs >> (2 * step));
    }
    return lines != 0;
  }
};

}  // namespace

TANDEM_REGISTER_ENV("ConnectFour-v0", ConnectFour);

}  // namespace tandem::internal
