#ifndef TANDEM_ENVS_AGENTS_GROUP_RUNNER_H_
#define TANDEM_ENVS_AGENTS_GROUP_RUNNER_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tandem/envs/agents/games.h"
#include "tandem/envs/agents/group_env.h"
#include "tandem/envs/agents/players.h"
#include "tandem/envs/agents/turn_recorder.h"
#include "tandem/envs/core/value_check.h"
#include "tandem/modules/transform.h"

namespace tandem::internal {

struct GroupRunnerOptions {
  Roster roster;
  size_t group = 0;
  // New ones, or null.
  TransformPtr transforms;
  ModulePtr policy;
  // What the policy and its critic read, which is held to its specs.
  std::vector<Key> inputs;
  // It is of another run, and only ever plays as an opponent.
  bool is_rival = false;
  // The room for recording the policy's own turns, which is none for 0, and
  // whether an entry of those is wanted.
  int64_t recorded_steps = 0;
  std::function<bool(const Key&)> wants;
};

// One group's agents in a batch of games: their transforms, their recurrent
// state, and the transition that each has under way. Not thread-safe.
class GroupRunner {
 public:
  // Says who plays an agent of a game: kNobody, or a position in the policies
  // given to Act.
  using Seating = c10::function_ref<int(int64_t game, int agent)>;
  static constexpr int kNobody = -1;

  // The games must outlive it. Its Step calls `step_games`.
  GroupRunner(GroupRunnerOptions options, Games& games,
              std::function<void(const Context&)> step_games);
  GroupRunner(const GroupRunner&) = delete;
  GroupRunner& operator=(const GroupRunner&) = delete;

  const GroupRunnerOptions& options() const { return options_; }
  std::vector<GeneralPath> general() const;

  // When all games have begun anew.
  void Restart(const Context& context);
  // The weights may have changed.
  void Start() { players_->Start(); }

  // These four make a step of the games, and each group does one before any
  // does the next. The first policy is its own, and a null one moves at random.
  void Act(std::span<const ModulePtr> policies, Seating seating,
           const Context& context);
  void Step(const Context& context);
  // Where a transform has ended an agent's episode.
  void TruncateGames();
  void EndTurns();

  // [steps, rows], or nothing if it records none. Finish fills it in with the
  // turns that have ended since the last call, and throws for a bad value.
  std::optional<TensorDict> Recorded() const;
  void FinishRecording();

  std::optional<TensorDict> Save() const;
  void Load(const TensorDict& state);

 private:
  // Whether a row's agent has an episode under way, and its turn is recorded.
  enum Phase : uint8_t { kAbsent, kPlaying, kRecording };

  void MakeBuffers();
  void MakeRecorder();
  // Between the games' step and that of the transforms.
  void NoteWaiting();
  bool Waits(int64_t game, int agent) const;
  void BeginEpisodes(const Context& context);
  void ActAtRandom(RowCopier::Rows rows, const Context& context);
  template <typename Visit>
  void ForEachRow(Visit visit) const;

  GroupRunnerOptions options_;
  const AgentSet& group_;
  Games& games_;
  GroupEnv::Turn turn_;
  SteppedEnv steps_;

  // Each row's latest turn: what it saw and did, and under "next" its state,
  // its reward since, and its flags.
  TensorDict latest_;
  at::Tensor phases_;
  at::Tensor earned_;
  // The rows whose turn has not come again, and the transforms' state before
  // the step if there are any.
  std::vector<int64_t> waiting_;
  TensorDict held_;
  RowCopier to_now_;
  RowCopier to_latest_;
  RowCopier carry_state_;
  RowCopier clear_state_;
  RowCopier to_actions_;
  std::unique_ptr<Players> players_;
  std::optional<TurnRecorder> recorder_;
  std::optional<ValueCheck> check_;

  // Into latest_, phases_ and the transforms' outputs.
  struct {
    uint8_t* phase;
    bool* is_init;
    float* reward;
    bool* terminated;
    bool* truncated;
    bool* done;
    const float* step_reward;
    const bool* step_done;
  } raw_{};
  std::vector<std::vector<int64_t>> by_policy_;
  std::vector<int64_t> rows_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_GROUP_RUNNER_H_
