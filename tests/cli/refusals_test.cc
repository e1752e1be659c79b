// What each algorithm refuses before it starts.

#include <array>
#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/memory.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(Algorithms, RefuseAtTheStartWhatTheyCannotServe) {
  for (
      const auto& [config, change, message] :
      std::vector<std::array<const char*, 3>>{
          {"cartpole_dqn", "env.id=Pendulum-v1", "needs discrete actions"},
          {"cartpole_dqn", "model.recurrent=gru",
           "ppo and impala train recurrent ones"},
          {"cartpole_dqn", "dqn.n_steps=33", "must be at most unroll_length"},
          {"cartpole_dqn", "replay.capacity=100", "an update brings it 256"},
          {"cartpole_dqn", "replay.folder=/dev/null/a", "cannot be written to"},
          {"cartpole_dqn", "ppo.epochs=1",
           R"(unknown key "ppo.epochs"; with these settings, nothing reads keys under "ppo")"},
          {"pendulum_sac", "env.id=CartPole-v1", "with finite bounds"},
          {"pendulum_sac", "model.id=actor_critic",
           R"(SAC needs a model like "soft_actor_critic")"},
          {"pendulum_ppo", "model.id=soft_actor_critic",
           R"(PPO needs a model like "actor_critic")"},
          {"pendulum_td3", "env.id=CartPole-v1", "with finite bounds"},
          {"pendulum_td3", "model.id=soft_actor_critic", "TD3 needs a model"},
          {"pendulum_sac", "model.id=deterministic_actor_critic",
           "SAC needs a model"},
          {"pendulum_td3", "freeze=policy", "all of its own are frozen"},
          {"cartpole_pqn", "model.id=actor_critic", "PQN needs a model"},
          {"cartpole_dqn", "model.id=recurrent_q_network",
           "its model cannot be recurrent"},
          {"cartpole_novelocity_dqn", "r2d2.sequence_length=5",
           "must divide unroll_length"},
          {"cartpole_novelocity_dqn", "r2d2.burn_in=49",
           "unroll_length - sequence_length, which is 48"},
          {"cartpole_novelocity_dqn", "r2d2.n_steps=17",
           "at most sequence_length"},
          {"cartpole_impala", "model.id=q_network", "IMPALA needs a model"},
          {"cartpole_impala", "impala.minibatches=33", "only 32 sequences"},
          {"cartpole_novelocity_gru", "ppo.sequence_length=5",
           "must divide unroll_length"},
          {"cartpole_dqn",
           "env.transforms=[{id: RenameKeys, in_keys: observation, out_keys: "
           "weight}]",
           R"(the model reads "weight")"},
          {"cartpole_ppo",
           "env.transforms=[{id: RenameKeys, in_keys: observation, out_keys: "
           "advantage}]",
           R"(the model reads "advantage")"},
          {"cartpole_ppo", "algorithm=poo", R"(did you mean "ppo")"}}) {
    Training run({change}, config);
    EXPECT_EQ(run.Wait(), 2) << change;
    EXPECT_THAT(run.Stderr(), HasSubstr(message));
    EXPECT_FALSE(fs::exists(run.out()));
  }
}

TEST(Algorithms, RefuseAReplayBufferThatTheMachineCannotHold) {
  // The usual network for such pictures would take long to initialise.
  const Words camera = {"env.id=Camera-v0", "env.args.size=512",
                        "model.conv=[{channels: 1, kernel: 32, stride: 32}]"};
  Training huge(Joined(camera, {"replay.capacity=1e8"}), "cartpole_dqn");
  EXPECT_EQ(huge.Wait(), 2);
  EXPECT_THAT(huge.Stderr(),
              testing::ContainsRegex("replay.capacity.*would take [0-9]+ MiB"));

  // A row has at least one new line of a picture, and an int32 for each line of
  // two. Each of two learners' halves would fit by itself.
  constexpr int64_t kRowBytes = 512 * 3 + 2 * 512 * 4;
  const int64_t rows = internal::PhysicalMemory() / kRowBytes * 3 / 2;
  Training shared(Joined(camera, {absl::StrCat("replay.capacity=", rows),
                                  "learners.count=2"}),
                  "cartpole_dqn");
  EXPECT_EQ(shared.Wait(), 2);
  EXPECT_THAT(shared.Stderr(), HasSubstr("MiB on this machine"));
}

}  // namespace
}  // namespace tandem::test
