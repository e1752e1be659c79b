// Simulators on the CPU, policies on one test device, and the learner on the
// other.
#include <string>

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

}  // namespace
}  // namespace tandem::test
