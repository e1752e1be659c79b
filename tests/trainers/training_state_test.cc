// What several learners train is the same on each.
#include "tandem/trainers/replica/training_state.h"

#include <ATen/Parallel.h>

#include <array>
#include <mutex>
#include <vector>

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

}  // namespace
}  // namespace tandem::internal
