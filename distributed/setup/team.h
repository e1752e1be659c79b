#ifndef TANDEM_DISTRIBUTED_SETUP_TEAM_H_
#define TANDEM_DISTRIBUTED_SETUP_TEAM_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tandem/distributed/job.h"
#include "tandem/envs/agents/match.h"
#include "tandem/envs/rollouts/evaluate.h"
#include "tandem/modules/model.h"

namespace tandem::internal {

// The models of a job with several agents, as every process builds them.
// Methods throw. Not thread-safe.
class Team {
 public:
  // What one group has.
  struct Member {
    AgentSet group;
    // Of a shard's agents, after the transforms.
    EnvSpecs specs;
    // It serves no environment, and only keeps the statistics.
    TransformPtr transforms;
    Args model_args;
    Model model;
  };

  // `games` are the specs of a shard.
  Team(Job job, const EnvSpecs& games, at::Device device);

  const Roster& roster() const { return roster_; }
  const std::vector<Member>& members() const { return members_; }

  // Its own tensors: each group's ActingWeights, under groups/NAME.
  const TensorDict& weights() const { return weights_; }
  // Takes those, and any pool beside them.
  void Load(const TensorDict& weights);

  // With `steps` it records so many, of the entries in the job's rollout_keys.
  // The team must outlive the result.
  std::unique_ptr<Match> NewMatch(
      std::unique_ptr<Env> games, int64_t steps = 0,
      std::function<void(const TensorDict&)> on_step = {}) const;
  // Gives it the statistics and the opponents that the team has now.
  void Brief(Match& match) const;

  // Who takes the other sides: the team itself, random moves, or another team
  // of the same agents. Against that, both draw their actions, or all games
  // from one start would be the same.
  struct Against {
    bool random = false;
    const Team* rival = nullptr;
  };
  Evaluation Evaluate(std::unique_ptr<Env> games, const Against& against,
                      const EvaluationOptions& options, const Rng& rng) const;

 private:
  Member MakeMember(size_t index, at::Device device) const;
  std::vector<GroupRunnerOptions> NewSquads() const;
  void CopyStatistics(const Match& match, size_t first_squad) const;
  void LoadPool(const TensorDict& weights);
  std::vector<ModulePtr> LoadOpponent(const TensorDict& weights);

  Job job_;
  EnvSpecs games_;
  Roster roster_;
  std::vector<Member> members_;
  TensorDict weights_;
  std::vector<Opponent> opponents_;
  // The policies of former opponents, to be loaded anew.
  std::vector<std::vector<ModulePtr>> spare_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_SETUP_TEAM_H_
