// Simulators on the CPU, policies on one test device, and the learner on the
// other.
#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

void ExpectTrainsAsOnTheCpu(const Words& model) {
  SCOPED_TRACE(testing::PrintToString(model));
  const Words job = Joined(Brief({"total_frames=700", "schedule.lag=1",
                                  "kernels=false", "eval.max_steps=20"}),
                           model);
  const Words placed =
      Joined(job, {"actors.devices=[test:0]", "learners.devices=[test:1]"});
  Training on_cpu(Joined(job, {"actors.count=0"}));
  Training on_devices(placed);
  on_cpu.Summary();
  EXPECT_EQ(on_devices.Digest(),
            Training(Joined(placed, {"actors.count=0"})).Digest());
  ASSERT_EQ(on_devices.Metrics().size(), 3);
  for (const char* name : {"loss", "grad_norm", "entropy"}) {
    const double expected = on_cpu.Metrics().back().at(name);
    EXPECT_NEAR(on_devices.Metrics().back().at(name).get<double>(), expected,
                1e-3 * std::abs(expected))
        << name;
  }
}

TEST(Devices, APerceptronTrains) {
  ExpectTrainsAsOnTheCpu(
      {"env.id=Pendulum-v1", "env.transforms=[RunningObservationNorm]"});
}

TEST(Devices, ARecurrentPolicyTrains) {
  ExpectTrainsAsOnTheCpu({"model.id=memory"});
}

TEST(Devices, AConvolutionalPolicyTrains) {
  ExpectTrainsAsOnTheCpu({"env.id=Camera-v0", "env.transforms=[ToTensorImage]",
                          "model.id=convolution"});
}

TEST(Devices, TwoLearnersWithOneEachResumeExactly) {
  const Words job =
      Brief({"learners.count=2", "learners.devices=[test:0, test:1]",
             "actors.devices=[test:1, test:0]", "actors.count=1",
             "model.id=memory", "schedule.lag=1", "decay_frames=1000",
             "total_frames=1000", "resume=true", "eval.max_steps=20"});
  Training first(Joined(job, {"total_frames=500"}));
  first.Summary();
  EXPECT_EQ(Training(job, {.folder = first.folder()}).Digest(),
            Training(job).Digest());
}

TEST(Devices, AnActorOnAnotherKindIsPointedOut) {
  const Training run(Brief({"actors.remote_only=true", "total_frames=200"}));
  EXPECT_EQ(
      Tandem({"actor", "--run-dir", run.out(), "--device", "test:1"}).Wait(),
      0);
  EXPECT_THAT(run.AwaitEvent("actor_differs").at("reason").get<std::string>(),
              testing::HasSubstr(" on test "));
}

TEST(Devices, AnActorOnAnotherModelIsPointedOut) {
  const Training run(Brief({"actors.remote_only=true", "actors.devices=test",
                            "actors.min_count=2", "total_frames=200"}));
  const Words join = {"actor", "--run-dir", run.out(), "--device", "test"};
  Tandem first(join);
  run.AwaitEvent("actor_joined");
  EXPECT_TRUE(run.Events("actor_differs").empty());
  EXPECT_EQ(
      Tandem(join, NewFolder(), {"env", "TEST_DEVICE_MODEL=older"}).Wait(), 0);
  EXPECT_THAT(run.AwaitEvent("actor_differs").at("reason").get<std::string>(),
              testing::ContainsRegex("older, where the job has .*stand-in"));
  EXPECT_EQ(first.Wait(), 0);
}

Words OnDevices(const Words& more) {
  return Brief(Joined({"actors.devices=test", "learners.devices=test:1",
                       "total_frames=700", "eval.max_steps=20"},
                      more));
}

TEST(Devices, AModelThatCannotBeCapturedFallsBackAndSaysWhy) {
  Training run(OnDevices({"model.id=waiting"}));
  EXPECT_EQ(
      run.Digest(),
      Training(OnDevices({"model.id=waiting", "capture=false"})).Digest());
  std::vector<std::string> reasons;
  for (const nlohmann::json& event : run.Events("capture_failed"))
    reasons.push_back(event.at("reason"));
  EXPECT_THAT(reasons, testing::UnorderedElementsAre(
                           testing::StartsWith("the policy: it waits"),
                           testing::StartsWith("the loss: it waits")));
  EXPECT_THAT(run.Stderr(), testing::HasSubstr("the loss: it waits"));
}

TEST(Devices,
     ASimulatorsOwnGeneratorIsSeededAndAnActorWhoseDeviceFailsIsReplaced) {
  const Words job = OnDevices({"env.id=Lottery", "env.device=test"});
  Training broken(
      Joined(job, {"env.args.break_once=broken", "actors.count=2"}));
  EXPECT_EQ(broken.Digest(),
            Training(Joined(job, {"actors.count=0"})).Digest());
  EXPECT_EQ(broken.Events("actor_lost").size(), 1);
  EXPECT_EQ(broken.Events("shard_failed").size(), 1);
}

TEST(Devices, ALearnerRunsWhereTheSimulatorCannot) {
  const Words job =
      Brief({"env.id=Lottery", "env.args.scale=2", "total_frames=700",
             "eval.every_frames=256", "learners.count=2"});
  const Words remote = Joined(job, {"actors.remote_only=true", "resume=true"});
  const Setting without = {.wrapper = {"env", "NO_SIMULATOR=1"}};
  Training refused(remote, without);
  EXPECT_NE(refused.Wait(), 0);
  EXPECT_THAT(refused.Stderr(), testing::HasSubstr("learners.simulate=false"));

  Training usual(job);
  // The second time, it resumes a run that has finished.
  for (int attempt = 0; attempt < 2; ++attempt) {
    Training run(Joined(remote, {"learners.simulate=false"}), without);
    const Tandem actor(
        {"actor", "--connect",
         run.AwaitEvent("listening", size_t{3} * attempt).at("address")});
    for (const char* name : {"weights_sha256", "eval_return_mean"})
      EXPECT_EQ(run.Summary().at(name), usual.Summary().at(name)) << name;
    EXPECT_EQ(run.Metrics().front().at("eval_return_mean"),
              usual.Metrics().front().at("eval_return_mean"));
  }
}

TEST(Devices, TheActorThatDescribesTheSimulatorChecksItsOptions) {
  Training run(
      Brief({"env.id=Lottery", "env.args.scal=2", "learners.simulate=false"}));
  EXPECT_EQ(run.Wait(), 2);
  EXPECT_THAT(run.Stderr(), testing::HasSubstr("scale"));
  EXPECT_FALSE(std::filesystem::exists(run.out()));
}

TEST(Devices, PlacementsThatMayChangeTheResultOrTheSpeedArePointedOut) {
  Training run(
      OnDevices({"env.id=Lottery", "env.device=test:0", "actors.count=2",
                 "actors.transport=collective", "precision=tf32"}));
  run.Summary();
  EXPECT_THAT(run.AwaitEvent("actor_differs").at("reason").get<std::string>(),
              testing::AllOf(testing::HasSubstr("apart from its simulator"),
                             testing::HasSubstr("in tf32")));
  EXPECT_EQ(run.Events("transport_on_host").size(), 1);
}

TEST(Devices, AnotherActorEvaluatesIfTheFirstIsLost) {
  // Only an evaluation gets as far as that step.
  const Words job = OnDevices({"env.id=Faulty", "env.args.at=40",
                               "total_frames=256", "eval.max_steps=50"});
  Training run(Joined(job, {"env.args.fault=crash", "env.args.once=crashed"}));
  EXPECT_EQ(run.Summary().at("eval_return_mean"),
            Training(job).Summary().at("eval_return_mean"));
  EXPECT_EQ(run.Events("actor_lost").size(), 1);

  Training hopeless(Joined(job, {"env.args.fault=crash"}));
  EXPECT_EQ(hopeless.Wait(), 1);
  EXPECT_THAT(hopeless.Stderr(),
              testing::HasSubstr("each actor that evaluated was lost"));
  EXPECT_TRUE(std::filesystem::exists(hopeless.out() / "weights"));
}

TEST(Devices, ASignalEndsTheWaitForADescriptionOrAnEvaluation) {
  Training undescribed(
      Brief({"actors.remote_only=true", "learners.simulate=false"}));
  undescribed.AwaitEvent("listening");
  Training evaluating(
      OnDevices({"env.id=Faulty", "env.args.at=40", "total_frames=256",
                 "env.args.fault=hang", "eval.max_steps=50"}));
  evaluating.AwaitEvent("checkpoint");
  for (Training* run : {&undescribed, &evaluating}) {
    kill(run->pid(), SIGTERM);
    EXPECT_EQ(run->Wait(), 128 + SIGTERM) << run->Stderr();
    EXPECT_THAT(run->Stderr(), testing::HasSubstr("interrupted"));
  }
}

TEST(Precision, Bfloat16LearnsWithFloat32WeightsWhateverTheActors) {
  Training run({"precision=bfloat16", "eval.episodes=8"});
  EXPECT_GE(run.Summary().at("eval_return_mean"), 475);
  Tandem weights({"inspect", run.out() / "weights"});
  ASSERT_EQ(weights.Wait(), 0);
  EXPECT_THAT(weights.Stdout(), testing::Not(testing::HasSubstr("bfloat16")));

  for (const Words& brief : {Brief(), OnDevices({})}) {
    const Words low = Joined(brief, {"precision=bfloat16"});
    Training with_actors(low);
    EXPECT_EQ(with_actors.Digest(),
              Training(Joined(low, {"actors.count=0"})).Digest());
    EXPECT_NE(with_actors.Digest(), Training(brief).Digest());
    EXPECT_TRUE(with_actors.Events("capture_failed").empty());
  }
}

}  // namespace
}  // namespace tandem::test
