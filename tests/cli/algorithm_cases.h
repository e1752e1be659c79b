// A short run of each algorithm.

#ifndef TANDEM_TESTS_CLI_ALGORITHM_CASES_H_
#define TANDEM_TESTS_CLI_ALGORITHM_CASES_H_

#include <algorithm>
#include <ostream>
#include <string>
#include <vector>

#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {

struct Case {
  std::string name;
  std::string config;
  Words words;
};

inline std::ostream& operator<<(std::ostream& out, const Case& given) {
  return out << given.name;
}

inline std::vector<Case> Cases() {
  const Words ppo = {"ppo.epochs=2", "ppo.minibatches=2"};
  // The buffer wraps, and the warm-up ends after the first checkpoint.
  const Words replay = {"replay.capacity=500", "replay.batch_size=17",
                        "replay.warmup_frames=200",
                        "replay.steps_per_frame=0.03", "model.hidden=[9]"};
  return {
      {"PpoWithGru", "cartpole_novelocity_gru",
       Joined(ppo, {"ppo.sequence_length=8"})},
      {"PpoWithLstmOnImages", "cartpole_ppo",
       Joined(ppo, {"env.id=Camera-v0", "model.recurrent=lstm",
                    "ppo.value_clip=0.1", "ppo.max_kl=0.01"})},
      {"PpoWithMixedActionsAndAPrivilegedCritic", "cartpole_ppo",
       Joined(ppo, {"env.id=Cue", "env.args.space=mixed", "env.args.radius=7",
                    "model.actor.inputs=cue", "model.max_one_hot=1",
                    "model.layer_norm=true", "model.activation=gelu",
                    "env.transforms=[RunningReturnNorm, RewardSum]",
                    "schedule.lag=1"})},
      {"PpoWithGroupsAnAdaptedRateAndNormalisedValues", "cartpole_ppo",
       Joined(ppo, {"ppo.target_kl=0.01", "optimizer.lr_decay=none",
                    "optimizer.weight_decay=0.1", "ppo.normalize_values=true",
                    "optimizer.groups=[{parameters: value, lr: 0.002}]"})},
      {"Impala", "cartpole_impala", {"schedule.mode=sync", "schedule.lag=2"}},
      {"ImpalaWithGru",
       "cartpole_impala",
       {"schedule.mode=sync", "model.recurrent=gru", "impala.minibatches=2",
        "env.id=Pendulum-v1"}},
      {"Dqn", "cartpole_dqn",
       Joined(replay, {"dqn.target_every_steps=7", "dqn.epsilon_frames=900",
                       "replay.sampler=prioritized"})},
      {"DqnOnImages", "cartpole_dqn",
       Joined(replay,
              {"env.id=Camera-v0", "replay.folder=scratch", "schedule.lag=1"})},
      {"Sac", "pendulum_sac", Joined(replay, {"sac.n_steps=2"})},
      {"SacWithRunningNormalisers", "pendulum_sac",
       Joined(replay,
              {"sac.n_steps=2",
               "env.transforms=[RunningObservationNorm, RunningReturnNorm]"})},
      {"Pqn",
       "cartpole_pqn",
       {"pqn.epochs=2", "pqn.minibatches=2", "pqn.epsilon_frames=900",
        "model.hidden=[9]"}},
      {"Td3", "pendulum_td3",
       Joined(replay, {"td3.n_steps=2", "replay.sampler=prioritized"})},
      {"R2d2", "cartpole_novelocity_dqn",
       Joined(replay, {"r2d2.sequence_length=8", "r2d2.burn_in=3",
                       "r2d2.target_every_steps=7"})},
      {"R2d2OnImages", "cartpole_novelocity_dqn",
       Joined(replay,
              {"env.id=Camera-v0", "env.transforms=[]", "model.recurrent=lstm",
               "r2d2={sequence_length: 4, burn_in: 2, n_steps: 2}",
               "replay.batch_size=5"})}};
}

inline Case CaseNamed(const std::string& name) {
  const std::vector<Case> all = Cases();
  return all.at(std::ranges::find(all, name, &Case::name) - all.begin());
}

// Eight updates.
inline Words Quick(const Case& given, const Words& more) {
  return Joined(
      Joined({"total_frames=1024", "decay_frames=1024", "resume=true",
              "env.shards=4", "env.envs_per_shard=2", "unroll_length=16",
              "eval.episodes=2", "eval.max_steps=20", "log.every_updates=1",
              "actors.count=0"},
             given.words),
      more);
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_CLI_ALGORITHM_CASES_H_
