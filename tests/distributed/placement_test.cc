// Collecting with the policy and the learner on devices of their own.
#include <cstdlib>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/distributed/learner/upload.h"
#include "tandem/tests/distributed/collection.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

using test::Equal;
using test::TestDevice;

TEST(Upload, IsOneCopyThatWaitsForNothingUntilItIsFinished) {
  const TensorDict data(
      {{"a", test::Counting({3, 2}).t()}, {"b", test::Bools({1, 1})}}, {2});
  const int64_t before = test::Counts().copies;
  const Upload upload(data, TestDevice(1));
  EXPECT_EQ(test::Counts().copies, before + 1);
  EXPECT_EQ(test::PendingTransfers(), 1);
  // Other work on the device does not wait for it either.
  EXPECT_EQ(test::Floats({1, 2}).to(TestDevice(1)).sum().item<float>(), 3);
  EXPECT_EQ(test::PendingTransfers(), 1);
  const TensorDict there = upload.Finish();
  EXPECT_EQ(there.device(), TestDevice(1));
  EXPECT_TRUE(Equal(there, data));
}

TEST(Placement, DataReachesTheLearnersDeviceUnchanged) {
  test::WithoutKernels([] {
    Job job = test::SmallJob("CartPole-v1");
    job.lag = 1;
    const TensorDict expected = test::Collection(job, {}).Rounds(3).value();
    for (const ActorOptions& actors : std::vector<ActorOptions>{
             {.devices = {"test:0"}},
             {.count = 2, .devices = {"test:0", "test:1"}},
             {.count = 1,
              .devices = {"test:0"},
              .transport = ActorTransport::kCollective}}) {
      job.device_inference = !job.device_inference;
      const TensorDict data =
          test::Collection(job, actors, {.device = TestDevice(1)})
              .Rounds(3)
              .value();
      EXPECT_EQ(data["observation"].device(), TestDevice(1));
      EXPECT_TRUE(test::Near(data, expected, 1e-5));
    }
  });
}

TEST(Placement, TheNextRoundIsOnItsWayWhileTheLearnerWorks) {
  Job job = test::SmallJob("CartPole-v1");
  job.lag = 1;
  test::Collection collection(job, {.count = 1}, {.device = TestDevice(1)});
  ASSERT_OK(collection.Rounds(1));
  EXPECT_TRUE(test::Eventually([&] { return test::PendingTransfers() > 0; }));
  ASSERT_OK(collection.Rounds(1));
}

TEST(Placement, AKindAloneIsDealtOut) {
  EXPECT_EQ(EachDevice({"test", "cpu", "test:1"}),
            (std::vector<std::string>{"test:0", "test:1", "cpu", "test:1"}));
  setenv("LOCAL_RANK", "3", 1);
  EXPECT_EQ(OwnDevice("test"), TestDevice(1));
  EXPECT_EQ(OwnDevice("test:0"), TestDevice(0));
  unsetenv("LOCAL_RANK");
}

TEST(FindDevice, SaysWhyOneIsNotThere) {
  EXPECT_EQ(FindDevice("test"), TestDevice(0));
  EXPECT_ERROR(R"(no device "test:2": this process sees 2 of its kind)",
               FindDevice("test:2"));
  EXPECT_ERROR(R"(no device "cuda:99")", FindDevice("cuda:99"));
  EXPECT_ERROR("names such as cpu and cuda:0", FindDevice("gpu"));
  EXPECT_ERROR("built without its kind", FindDevice("meta"));
}

}  // namespace
}  // namespace tandem::internal
