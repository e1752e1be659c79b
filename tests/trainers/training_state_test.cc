#include "tandem/trainers/replica/training_state.h"

#include <ATen/Parallel.h>

#include <array>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/ranks.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

// The state after each of three updates, with running statistics and a batch
// norm.
std::vector<TensorDict> Train(Group& group) {
  at::init_num_threads();
  const Args config = {{"env.id", "CartPole-v1"},
                       {"env.shards", "3"},
                       {"env.envs_per_shard", "2"},
                       {"unroll_length", "16"},
                       {"model.id", "batch_norm"},
                       {"actors.count", "0"},
                       {"env.transforms.0.id", "RunningObservationNorm"},
                       {"env.transforms.1.id", "RunningReturnNorm"}};
  const Settings settings = ReadSettings(config);
  // Models draw from libtorch's one generator.
  static std::mutex building;
  std::unique_lock lock(building);
  TrainingState state(config, settings, EnvDescription::Of(settings.job), 1000,
                      group);
  lock.unlock();
  EXPECT_TRUE(state.Align());
  const auto collector = DistributedCollector::Create(
                             settings.job, settings.actors, {.group = &group})
                             .value();
  std::vector<TensorDict> states;
  for (int64_t update = 0; update < 3; ++update) {
    EXPECT_OK(collector->Publish(state.replica().ForActors()));
    const TensorDict rollout = collector->Next().value();
    state.Update({.rollout = rollout}, Download(rollout), update);
    states.push_back(state.replica().Save().Clone());
  }
  return states;
}

TEST(TrainingState, IsIdenticalOnAllRanksAndHasTheStatisticsOfAllShards) {
  std::array<std::vector<TensorDict>, 2> ranks;
  test::OnRanks(2, [&](Group& group) { ranks[group.rank()] = Train(group); });
  for (size_t update = 0; update < 3; ++update)
    EXPECT_TRUE(test::Equal(ranks[1].at(update), ranks[0].at(update)));
  EXPECT_FALSE(test::Equal(ranks[0][2], ranks[0][1]));

  const Key statistics = {"weights", "policy", "transforms"};
  const auto moments = [&](const TensorDict& state) {
    return state.GetNested(statistics);
  };
  Group alone;
  // The first round is collected with the same weights by any number of
  // learners.
  EXPECT_TRUE(
      test::Near(moments(ranks[0][0]), moments(Train(alone)[0]), 1e-12));
  EXPECT_EQ(moments(ranks[0][0]).Leaves().size(), 6);
}

// The entries whose memory is still held after their update, in two updates.
std::vector<Key> KeptOfRollouts(Args config) {
  constexpr int64_t kFrames = 128;
  for (const Args::Entry& entry : Args{{"env.shards", "1"},
                                       {"env.envs_per_shard", "2"},
                                       {"unroll_length", "64"},
                                       {"actors.count", "0"}}
                                      .Given())
    config.Set(entry);
  const Settings settings = ReadSettings(config);
  Group alone;
  TrainingState state(config, settings, EnvDescription::Of(settings.job), 1000,
                      alone);
  const auto collector =
      DistributedCollector::Create(settings.job, settings.actors).value();
  std::vector<Key> kept;
  for (int64_t update = 0; update < 2; ++update) {
    EXPECT_OK(collector->Publish(state.replica().ForActors()));
    std::vector<std::pair<Key, c10::weak_intrusive_ptr<c10::StorageImpl>>> all;
    {
      const TensorDict rollout = collector->Next().value().Clone();
      for (const auto& [key, leaf] : rollout.Leaves())
        all.emplace_back(key, leaf.storage().getWeakStorageImpl());
      const Metrics metrics = state.Update({.rollout = rollout,
                                            .frames_before = update * kFrames,
                                            .frames = (update + 1) * kFrames},
                                           Download(rollout), update);
      EXPECT_GT(metrics.at("gradient_steps"), 0);
    }
    for (const auto& [key, storage] : all) {
      if (!storage.expired()) kept.push_back(key);
    }
  }
  return kept;
}

// Otherwise a learner would hold one rollout more while it collects.
TEST(TrainingState, KeepsNothingOfARolloutAfterItsUpdate) {
  for (const char* id : {"ppo", "impala", "pqn"}) {
    EXPECT_THAT(KeptOfRollouts({{"algorithm", id}, {"env.id", "CartPole-v1"}}),
                testing::IsEmpty())
        << id;
  }
  EXPECT_THAT(
      KeptOfRollouts({{"env.id", "CartPole-v1"}, {"model.recurrent", "lstm"}}),
      testing::IsEmpty());
  for (const auto& [id, env] : {std::pair{"dqn", "CartPole-v1"},
                                {"r2d2", "CartPole-v1"},
                                {"sac", "Pendulum-v1"},
                                {"td3", "Pendulum-v1"}}) {
    EXPECT_THAT(KeptOfRollouts({{"algorithm", id},
                                {"env.id", env},
                                {"replay.batch_size", "4"},
                                {"replay.steps_per_frame", "0.05"},
                                {"replay.warmup_frames", "0"}}),
                testing::IsEmpty())
        << id;
  }
}

}  // namespace
}  // namespace tandem::internal
