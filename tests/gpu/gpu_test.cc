// What needs a real GPU. Without one, each case says that it was skipped.
#include <csignal>
#include <exception>
#include <memory>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/distributed/learner/upload.h"
#include "tandem/tests/cli/algorithm_cases.h"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {
namespace {

class Gpu : public testing::Test {
 protected:
  void SetUp() override { Need("cuda:0"); }

  static void Need(const char* device) {
    try {
      internal::FindDevice(device);
    } catch (const std::exception& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static TensorDict Data() {
    return {{{"a", Counting({512, 64})}, {"b", Counting({512}).gt(7)}}, {512}};
  }
};

TEST_F(Gpu, AnUploadArrives) {
  const TensorDict there =
      internal::Upload(Data(), at::Device("cuda:0")).Finish();
  EXPECT_TRUE(there["a"].is_cuda());
  EXPECT_TRUE(Equal(there, Data()));
}

TEST_F(Gpu, OneRankOfNcclExchangesWithItself) {
  const std::unique_ptr<Group> group =
      Group::Join({.device = at::Device("cuda:0")}).value();
  EXPECT_EQ(internal::EpochOf(internal::HostGroupOf(*group)),
            internal::EpochOf(*group));
  const TensorDict back = group->Broadcast(Data()).value();
  EXPECT_TRUE(back["a"].is_cuda());
  EXPECT_OK(group->AllReduce(back));
  EXPECT_TRUE(Equal(group->AllGather(back).value().at(0), Data()));
  EXPECT_OK(group->Leave());
}

TEST_F(Gpu, WeightsDoNotDependOnTheActors) {
  for (const char* model :
       {"model.id=actor_critic", "model.id=memory", "model.id=dropout"}) {
    const Words job =
        Brief({model, "deterministic=true", "actors.devices=cuda:0",
               "learners.devices=cuda:0", "schedule.lag=1"});
    EXPECT_EQ(Training(job).Digest(),
              Training(Joined(job, {"actors.count=0"})).Digest())
        << model;
  }
}

TEST_F(Gpu, CapturedStepsEqualEagerOnesAndAResumeAndAKillChangeNothing) {
  for (const Words& model : std::vector<Words>{
           {"env.id=DeviceCartPole-v1", "env.device=cuda"},
           {"model.recurrent=lstm", "precision=bfloat16"},
           {"env.id=Camera-v0",
            "model.conv=[{channels: 8, kernel: 4, stride: 2}]"}}) {
    const Words job =
        Brief(Joined({"deterministic=true", "actors.devices=cuda:0",
                      "learners.devices=cuda:0", "resume=true",
                      "total_frames=6000", "decay_frames=6000"},
                     model));
    Training first(Joined(job, {"total_frames=4000", "actors.count=2"}));
    first.AwaitAnUpdate();
    kill(first.AwaitEvent("actor_joined").at("pid"), SIGKILL);
    first.Summary();
    Training rest(Joined(job, {"actors.count=0"}), {.folder = first.folder()});
    EXPECT_EQ(
        rest.Digest(),
        Training(Joined(job, {"actors.count=0", "capture=false"})).Digest())
        << model[0];
    EXPECT_TRUE(rest.Events("capture_failed").empty()) << rest.Stderr();
  }
}

TEST_F(Gpu, AModelThatWaitsFallsBackAndLeavesTheDeviceUsable) {
  Training run(Brief({"model.id=waiting", "actors.count=0",
                      "actors.devices=cuda:0", "learners.devices=cuda:0"}));
  run.Summary();
  EXPECT_EQ(run.Events("capture_failed").size(), 2);
}

TEST_F(Gpu, NcclServesTwoLearnersOrALearnerAndAnActor) {
  Need("cuda:1");
  if (IsSkipped()) return;
  const Words two = Brief({"deterministic=true", "learners.count=2",
                           "learners.devices=[cuda:0, cuda:1]"});
  EXPECT_EQ(Training(two).Digest(),
            Training(Joined(two, {"actors.count=0"})).Digest());
  const Words pair = Brief({"deterministic=true", "learners.devices=cuda:0",
                            "actors.devices=cuda:1", "actors.count=1"});
  EXPECT_EQ(Training(Joined(pair, {"actors.transport=collective"})).Digest(),
            Training(pair).Digest());
}

TEST_F(Gpu, TheOtherAlgorithmsDoNotDependOnTheActors) {
  const Words placed = {"deterministic=true", "actors.devices=cuda:0",
                        "learners.devices=cuda:0"};
  for (const char* name : {"ImpalaWithGru", "Pqn", "Td3", "R2d2"}) {
    const Case given = CaseNamed(name);
    const Words job = Quick(given, placed);
    EXPECT_EQ(Training(Joined(job, {"actors.count=2"}), given.config).Digest(),
              Training(job, given.config).Digest())
        << name;
  }
}

TEST_F(Gpu, ReplayAlgorithmsDoNotDependOnTheActorsEither) {
  const Words job = {"total_frames=1500",       "eval.episodes=2",
                     "deterministic=true",      "actors.devices=cuda:0",
                     "learners.devices=cuda:0", "replay.sampler=prioritized"};
  for (const char* config : {"cartpole_dqn", "pendulum_sac"}) {
    EXPECT_EQ(Training(job, config).Digest(),
              Training(Joined(job, {"actors.count=0"}), config).Digest())
        << config;
  }
}

}  // namespace
}  // namespace tandem::test
