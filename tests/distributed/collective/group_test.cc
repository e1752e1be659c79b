#include "tandem/distributed/collective/group.h"

#include <array>
#include <chrono>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/ranks.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using absl::StatusCode;
using test::Bools;
using test::Counting;
using test::Equal;
using test::Failed;
using test::Floats;
using test::Longs;
using test::OnRanks;

// Keys, shapes and devices differ with the rank.
TensorDict DataOf(int rank) {
  TensorDict data(
      {{"flags", Bools({rank % 2, 1})},
       {{"next", "x"}, Counting({1 + 100 * rank, 2}).t()},
       {"none", Counting({2, 0})},
       {"name", NonTensor::FromItems({NonTensor("a"), NonTensor("b")}, {2})}},
      {2});
  if (rank == 1) data.Set("far", Longs({7, 8}).to(test::TestDevice(0)));
  return WithNames(data, {"row"});
}

TEST(Group, SendsAnyTensorDictAsOneBuffer) {
  OnRanks(2, [](Group& group) {
    const int other = 1 - group.rank();
    if (group.rank() == 0) {
      ASSERT_OK(group.Send(DataOf(0), other));
    }
    const TensorDict got = group.Receive(other).value();
    if (group.rank() == 1) {
      ASSERT_OK(group.Send(DataOf(1), other));
    }
    EXPECT_TRUE(Equal(got, DataOf(other)));
    EXPECT_EQ(got.names(), DataOf(other).names());
    EXPECT_TRUE(got["flags"].is_alias_of(got[{"next", "x"}]));
  });
}

TEST(Group, BroadcastsAndGathers) {
  const auto check = [](Group& group) {
    const int last = group.size() - 1;
    EXPECT_TRUE(Equal(group.Broadcast(DataOf(group.rank()), last).value(),
                      DataOf(last)));
    const std::vector<TensorDict> all =
        group.AllGather(DataOf(group.rank())).value();
    const std::vector<TensorDict> at_last =
        group.Gather(DataOf(group.rank()), last).value();
    ASSERT_EQ(all.size(), group.size());
    ASSERT_EQ(at_last.size(), group.rank() == last ? group.size() : 0);
    for (const std::vector<TensorDict>& parts : {all, at_last}) {
      for (int rank = 0; const TensorDict& part : parts)
        EXPECT_TRUE(Equal(part, DataOf(rank++)));
    }
  };
  OnRanks(3, check);
  OnRanks(1, check);
  Group alone;
  check(alone);
}

TEST(Group, ReducesInPlaceByKeyOnAnyDevice) {
  OnRanks(3, [](Group& group) {
    const double own = group.rank() + 1;
    std::vector<TensorDict::Leaf> leaves = {
        {"a", Floats({own, -own}).requires_grad_()},
        {"b", Floats({10 * own}).to(test::TestDevice(1))},
        {{"c", "count"}, Longs({group.rank()})},
        {"flag", Bools({group.rank() == 1, 0})}};
    if (group.rank() == 1) std::ranges::reverse(leaves);
    TensorDict data;
    for (const auto& [key, tensor] : leaves) data.Set(key, tensor);
    const TensorDict most = data.Clone();
    ASSERT_OK(group.AllReduce(data));
    ASSERT_OK(group.AllReduce(most, Reduction::kMax));
    EXPECT_TRUE(Equal(data, TensorDict({{"a", Floats({6, -6})},
                                        {"b", Floats({60})},
                                        {{"c", "count"}, Longs({3})},
                                        {"flag", Bools({1, 0})}},
                                       {})));
    EXPECT_TRUE(Equal(most["a"], Floats({3, -1})));
  });
}

TEST(Group, MisuseIsAnErrorThatDoesNoHarm) {
  OnRanks(2, [](Group& group) {
    EXPECT_TRUE(Failed(
        group.AllReduce(TensorDict().Set("a", Counting({1 + group.rank()}))),
        StatusCode::kInvalidArgument, "the ranks differ"));
    EXPECT_TRUE(Failed(group.Send({}, 2), StatusCode::kInvalidArgument,
                       "no rank 2 in a group of 2"));
    EXPECT_TRUE(Failed(group.Receive(group.rank()),
                       StatusCode::kInvalidArgument, "from itself"));
    EXPECT_OK(group.Agree(absl::OkStatus()));
    EXPECT_OK(group.Leave());
    EXPECT_TRUE(Failed(group.Agree(absl::OkStatus()),
                       StatusCode::kFailedPrecondition, "has left"));
  });
}

TEST(Group, AllAgreeOnTheErrorOfOne) {
  OnRanks(3, [](Group& group) {
    const std::array own = {absl::CancelledError("stop"), absl::OkStatus(),
                            absl::DataLossError("broke")};
    EXPECT_EQ(group.Agree(own[group.rank()]),
              absl::DataLossError("rank 2: broke"));
    EXPECT_EQ(group.Agree(own[group.rank() == 1 ? 0 : 1]),
              absl::CancelledError("rank 1: stop"));
  });
}

TEST(Group, ARankThatGivesUpEndsEveryWait) {
  OnRanks(3, [](Group& group) {
    if (group.rank() == 2) {
      group.Abandon("it broke");
      return;
    }
    const absl::Status status = group.rank() == 0 ? group.AllReduce(Floats({1}))
                                                  : group.Receive(0).status();
    EXPECT_TRUE(
        Failed(status, StatusCode::kUnavailable, "rank 2 failed: it broke"));
    EXPECT_EQ(group.Leave(), status);
  });
}

TEST(Group, ASlowRankIsNotDead) {
  constexpr double kTimeout = 2;
  OnRanks(
      2,
      [](Group& group) {
        const auto dawdle = [&] {
          std::this_thread::sleep_for(
              std::chrono::duration<double>(group.rank() * 1.5 * kTimeout));
        };
        dawdle();
        EXPECT_OK(group.AllReduce(Floats({1})));
        dawdle();
        EXPECT_OK(group.Broadcast({}, 1));
        dawdle();
        EXPECT_OK(group.rank() == 0 ? group.Receive(1).status()
                                    : group.Send({}, 0));
      },
      kTimeout);
}

TEST(Group, MeetingHasADeadlineAndCanBeCancelled) {
  EXPECT_TRUE(Failed(Group::Join({.size = 2, .start_timeout_s = 0.1}),
                     StatusCode::kDeadlineExceeded, "for all 2 ranks"));
  EXPECT_TRUE(Failed(Group::Join({.size = 2, .cancelled = [] { return true; }}),
                     StatusCode::kCancelled, "cancelled"));
  EXPECT_TRUE(Failed(Group::Join({.rank = 2, .size = 2}),
                     StatusCode::kInvalidArgument, "no rank 2 of 2"));
  EXPECT_TRUE(Failed(Group::Join({.interface = "absent0"}),
                     StatusCode::kInvalidArgument,
                     "no network interface \"absent0\""));
}

}  // namespace
}  // namespace tandem
