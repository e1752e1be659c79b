#include "tandem/distributed/messages.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/rng.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

using absl::StatusCode;
using test::Equal;
using test::Failed;

uint16_t TypeOf(const Message& message) { return message.index() + 1; }

template <typename T>
T Sent(const T& message) {
  return std::get<T>(
      ParseMessage(TypeOf(message), SealMessage(message)->payload).value());
}

TensorDict SomeData() {
  return {
      {{"a", test::Counting({2, 3})}, {{"next", "done"}, test::Bools({1, 0})}},
      {2}};
}

JobMessage SomeJob() {
  JobMessage message = {.job = {.seed = ~uint64_t{0},
                                .env_id = "Pendulum-v1",
                                .env_args = {{"g", "9.81"}},
                                .model_id = "mine",
                                .shards = 3,
                                .envs_per_shard = 5,
                                .unroll_length = 7,
                                .lag = 2,
                                .actor_threads = 4},
                        .kernels = false,
                        .timeout_s = 1.5,
                        .start_timeout_s = 2.5,
                        .step_timeout_s = 3.5};
  message.job.model_args.SetList("hidden", {8, 9});
  return message;
}

std::vector<Message> OneOfEach() {
  return {
      HelloMessage{
          .pid = 12, .host = "node", .spawned = true, .platform = "some CPU"},
      SomeJob(),
      ReadyMessage{},
      WeightsMessage{SomeData()},
      CollectMessage{
          .shard = 1, .unroll = 2, .place = true, .snapshot = SomeData()},
      StartedMessage{3},
      UnrollMessage{.shard = 1, .unroll = 2, .data = SomeData()},
      FailureMessage{.shard = 4, .reason = "broke"},
      ReleaseMessage{5},
      GoodbyeMessage{"why"}};
}

TEST(Messages, AJobArrivesWhole) {
  const JobMessage got = Sent(SomeJob());
  const Job& job = got.job;
  EXPECT_EQ(job.seed, ~uint64_t{0});
  EXPECT_EQ(job.env_id, "Pendulum-v1");
  EXPECT_EQ(job.env_args.Get("g", 0.0), 9.81);
  EXPECT_EQ(job.model_id, "mine");
  EXPECT_THAT(job.model_args.GetList("hidden", {}, {}),
              testing::ElementsAre(8, 9));
  EXPECT_THAT(std::tie(job.shards, job.envs_per_shard, job.unroll_length,
                       job.lag, job.actor_threads),
              testing::FieldsAre(3, 5, 7, 2, 4));
  EXPECT_THAT(std::tie(got.kernels, got.timeout_s, got.start_timeout_s,
                       got.step_timeout_s),
              testing::FieldsAre(false, 1.5, 2.5, 3.5));
}

TEST(Messages, AnEmptySnapshotDiffersFromNone) {
  const UnrollMessage with = Sent(UnrollMessage{
      .shard = 1, .unroll = 2, .data = SomeData(), .snapshot = TensorDict()});
  EXPECT_THAT(std::tie(with.shard, with.unroll), testing::FieldsAre(1, 2));
  EXPECT_TRUE(Equal(with.data, SomeData()));
  EXPECT_TRUE(with.snapshot.has_value());
  EXPECT_FALSE(Sent(UnrollMessage{.data = SomeData()}).snapshot.has_value());
}

TEST(Messages, EachParsesWholeAndAtNoOtherLength) {
  ASSERT_EQ(OneOfEach().size(), std::variant_size_v<Message>);
  for (const Message& message : OneOfEach()) {
    SCOPED_TRACE(TypeOf(message));
    const std::string payload = SealMessage(message)->payload;
    const absl::StatusOr<Message> parsed =
        ParseMessage(TypeOf(message), payload);
    ASSERT_OK(parsed);
    EXPECT_EQ(SealMessage(*parsed)->payload, payload);
    EXPECT_TRUE(Failed(ParseMessage(TypeOf(message), payload + "x"),
                       StatusCode::kDataLoss, "stray bytes"));
    for (size_t size = 0; size < payload.size(); ++size) {
      EXPECT_TRUE(Failed(ParseMessage(TypeOf(message), payload.substr(0, size)),
                         StatusCode::kDataLoss, "cut short"));
    }
  }
}

TEST(Messages, DamageGivesAMessageOfThatTypeOrAnError) {
  Rng rng(0);
  for (const Message& message : OneOfEach()) {
    const std::string payload = SealMessage(message)->payload;
    for (int trial = 0; trial < 200 && !payload.empty(); ++trial) {
      std::string damaged = payload;
      damaged[rng.Integer(0, std::ssize(payload) - 1)] =
          static_cast<char>(rng.Bits32());
      const absl::StatusOr<Message> parsed =
          ParseMessage(TypeOf(message), damaged);
      EXPECT_TRUE(parsed.ok() ? parsed->index() == message.index()
                              : absl::IsDataLoss(parsed.status()));
    }
  }
}

TEST(Messages, AnUnknownTypeIsRefused) {
  for (const uint16_t type : {0, 11, 65535}) {
    EXPECT_TRUE(
        Failed(ParseMessage(type, ""), StatusCode::kDataLoss, "no such type"));
  }
}

}  // namespace
}  // namespace tandem::internal
