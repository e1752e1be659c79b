#include "tandem/distributed/wire/messages.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/rng.h"
#include "tandem/distributed/wire/opponent_pool.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/frames.h"
#include "tandem/tests/support/sample_messages.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

using absl::StatusCode;
using test::Arrived;
using test::Equal;
using test::Failed;
using test::OneOfEach;
using test::PayloadOf;
using test::SomeData;
using test::SomeJob;

uint16_t TypeOf(const Message& message) { return message.index() + 1; }

absl::StatusOr<Message> Parsed(uint16_t type, std::string payload) {
  return ParseMessage(Arrived(type, std::move(payload)));
}

template <typename T>
T Sent(const T& message) {
  return std::get<T>(
      Parsed(TypeOf(message), PayloadOf(SealMessage(message))).value());
}

TEST(Messages, AJobArrivesWhole) {
  const JobMessage got = Sent(SomeJob());
  const Job& job = got.job;
  EXPECT_EQ(job.seed, ~uint64_t{0});
  EXPECT_EQ(job.env_id, "Pendulum-v1");
  EXPECT_EQ(job.env_args.Get("g", 0.0), 9.81);
  EXPECT_EQ(job.model_id, "mine");
  EXPECT_THAT(job.model_args.GetIntegers("hidden", {}, {}),
              testing::ElementsAre(8, 9));
  EXPECT_THAT(std::tie(job.shards, job.envs_per_shard, job.unroll_length,
                       job.lag, job.actor_threads),
              testing::FieldsAre(3, 5, 7, 2, 4));
  EXPECT_THAT(std::tie(got.switches.kernels, got.timeout_s, got.start_timeout_s,
                       got.step_timeout_s),
              testing::FieldsAre(false, 1.5, 2.5, 3.5));
  EXPECT_THAT(std::tie(job.mode, job.max_lag, got.switches.deterministic,
                       got.epoch, got.others),
              testing::FieldsAre(ScheduleMode::kAsync, 6, true, "third",
                                 testing::ElementsAre("node:1")));
}

TEST(Messages, AnEmptySnapshotDiffersFromNone) {
  const UnrollMessage with = Sent(UnrollMessage{
      .shard = 1, .unroll = 2, .data = SomeData(), .snapshot = TensorDict()});
  EXPECT_THAT(std::tie(with.shard, with.unroll), testing::FieldsAre(1, 2));
  EXPECT_TRUE(Equal(with.data.value_or(TensorDict()), SomeData()));
  EXPECT_TRUE(with.snapshot.has_value());
  EXPECT_FALSE(Sent(UnrollMessage{.data = SomeData()}).snapshot.has_value());
}

TEST(Messages, EachParsesWholeAndAtNoOtherLength) {
  ASSERT_EQ(OneOfEach().size(), std::variant_size_v<Message>);
  for (const Message& message : OneOfEach()) {
    SCOPED_TRACE(TypeOf(message));
    const std::string payload = PayloadOf(SealMessage(message));
    const absl::StatusOr<Message> parsed = Parsed(TypeOf(message), payload);
    ASSERT_OK(parsed);
    EXPECT_EQ(PayloadOf(SealMessage(*parsed)), payload);
    EXPECT_TRUE(Failed(Parsed(TypeOf(message), payload + "x"),
                       StatusCode::kDataLoss, "stray bytes"));
    for (size_t size = 0; size < payload.size(); ++size) {
      EXPECT_TRUE(Failed(Parsed(TypeOf(message), payload.substr(0, size)),
                         StatusCode::kDataLoss, "cut short"));
    }
  }
}

TEST(Messages, DamageGivesAMessageOfThatTypeOrAnError) {
  Rng rng(0);
  for (const Message& message : OneOfEach()) {
    const std::string payload = PayloadOf(SealMessage(message));
    for (int trial = 0; trial < 200 && !payload.empty(); ++trial) {
      std::string damaged = payload;
      damaged[rng.Integer(0, std::ssize(payload) - 1)] =
          static_cast<char>(rng.Bits32());
      const absl::StatusOr<Message> parsed = Parsed(TypeOf(message), damaged);
      EXPECT_TRUE(parsed.ok() ? parsed->index() == message.index()
                              : absl::IsDataLoss(parsed.status()));
    }
  }
}

TEST(Messages, EachOpponentCrossesAConnectionOnce) {
  const auto frame = [] { return SealMessage(StartedMessage{}); };
  const FramePtr one = frame();
  const FramePtr two = frame();
  const auto first = std::make_shared<const SealedWeights>(
      SealedWeights{frame(), {{"1", one}}});
  const auto second = std::make_shared<const SealedWeights>(
      SealedWeights{frame(), {{"1", one}, {"2", two}}});
  SentWeights sent;
  EXPECT_THAT(sent.FramesFor(first), testing::ElementsAre(one, first->frame));
  EXPECT_THAT(sent.FramesFor(first), testing::IsEmpty());
  EXPECT_THAT(sent.FramesFor(second), testing::ElementsAre(two, second->frame));
  EXPECT_THAT(SentWeights().FramesFor(second),
              testing::ElementsAre(one, two, second->frame));
}

TEST(Messages, AnUnknownTypeIsRefused) {
  for (const uint16_t type : {0, 17, 65535}) {
    EXPECT_TRUE(
        Failed(Parsed(type, ""), StatusCode::kDataLoss, "no such type"));
  }
}

}  // namespace
}  // namespace tandem::internal
