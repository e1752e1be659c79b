#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/replay/replay_buffer.h"
#include "tandem/tests/replay/numbered_rows.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Drawn;
using test::Equal;
using test::Floats;
using test::Longs;
using test::Numbered;
using test::Rows;
using test::Shares;

TEST(SamplingWithoutReplacement, GivesEachRowOnceInAPass) {
  ReplayBuffer buffer(
      {.capacity = 20, .sampling = SamplingWithoutReplacement()});
  buffer.Extend(Rows(0, 10));
  std::vector<Tensor> passes;
  for (uint64_t seed = 0; seed < 6; seed += 3) {
    passes.push_back(at::cat({Drawn(buffer, 4, seed)["index"],
                              Drawn(buffer, 4, seed + 1)["index"],
                              Drawn(buffer, 4, seed + 2)["index"]}));
    EXPECT_TRUE(Equal(std::get<0>(passes.back().sort()), at::arange(10)));
  }
  EXPECT_FALSE(Equal(passes[0], passes[1]));
}

TEST(PrioritizedSampling, AppliesEachExponentOnce) {
  ReplayBuffer buffer({.capacity = 9,
                       .sampling = PrioritizedSampling{
                           .alpha = 0.5, .beta = 0.5, .epsilon = 0}});
  buffer.Extend(Rows(0, 4));
  buffer.UpdatePriorities(at::arange(4), Floats({1, 4, 0, 16}).unsqueeze(1));
  // It gets the greatest so far.
  buffer.Extend(Rows(4, 1));
  const Tensor weights = Floats({1, 2, 0, 4, 4});
  const TensorDict sample = Drawn(buffer, 100'000);
  EXPECT_TRUE(test::Near(Shares(sample, 5), weights.div(11), 0, 0.04));
  EXPECT_TRUE(test::Near(sample["weight"],
                         weights.index_select(0, sample["index"]).rsqrt(),
                         1e-6));
  buffer.SetBeta(0);
  EXPECT_TRUE(Equal(Drawn(buffer, 2)["weight"], Floats({1, 1})));
}

TEST(PrioritizedSampling, NeverDrawsAnEmptySlot) {
  ReplayBuffer buffer(
      {.capacity = 500, .sampling = PrioritizedSampling{.alpha = 1}});
  buffer.Extend(TensorDict({{"number", at::arange(100)}}, {100}));
  at::manual_seed(0);
  for (uint64_t seed = 0; seed < 30; ++seed) {
    buffer.UpdatePriorities(
        at::arange(100),
        at::randn({100}).mul(static_cast<double>(seed) / 2).exp());
    const auto [least, most] = Drawn(buffer, 100'000, seed)["index"].aminmax();
    ASSERT_GE(least.item<int64_t>(), 0);
    ASSERT_LT(most.item<int64_t>(), 100);
  }
}

TEST(PrioritizedSampling, RefusesBadPrioritiesAndSkipsOverwrittenRows) {
  ReplayBuffer buffer({.capacity = 2, .sampling = PrioritizedSampling()});
  buffer.Extend(Rows(0, 2));
  buffer.Extend(Rows(2, 1));
  for (const double bad : {-1.0, std::numeric_limits<double>::quiet_NaN(),
                           std::numeric_limits<double>::infinity()}) {
    EXPECT_ERROR("that of the index 2 is",
                 buffer.UpdatePriorities(Longs({1, 2}), Floats({9, bad})));
  }
  EXPECT_ERROR("no row has had the index 3",
               buffer.UpdatePriorities(Longs({3}), Floats({1})));
  EXPECT_ERROR("needs one priority",
               buffer.UpdatePriorities(Longs({1, 2}), Floats({1})));
  buffer.UpdatePriorities(Longs({0}), Floats({9}));
  EXPECT_TRUE(Equal(Drawn(buffer, 50)["weight"], at::ones({50})));
}

TEST(SliceSampling, DrawsExactlyTheSlicesThatLieInOneEpisode) {
  constexpr int64_t kLength = 3;
  // A stream's numbers count up from a thousand times its own; they jump where
  // it does not continue.
  for (const int64_t capacity : {7, 16, 100}) {
    ReplayBuffer buffer(
        {.capacity = capacity, .sampling = SliceSampling{.length = kLength}});
    Rng rng(capacity);
    std::vector<int64_t> written;
    std::array<int64_t, 2> next = {0, 0};
    for (int write = 0; write < 60; ++write) {
      const int64_t pair = rng.Integer(0, 1);
      const int64_t steps = rng.Integer(1, 3);
      const bool continues = rng.Integer(0, 5) > 0;
      next[pair] += steps + (continues ? 0 : 1);
      const Tensor numbers =
          at::arange(next[pair] - steps, next[pair])
              .add(Longs({2000 * pair, 2000 * pair + 1000}).unsqueeze(1));
      buffer.Extend(Numbered(numbers),
                    {.first = 2 * pair, .continues = continues});
      written.insert(written.end(), numbers.const_data_ptr<int64_t>(),
                     numbers.const_data_ptr<int64_t>() + numbers.numel());

      const std::set<int64_t> held(written.end() - buffer.size(),
                                   written.end());
      std::set<int64_t> expected;
      std::ranges::copy_if(held, std::inserter(expected, expected.end()),
                           [&](int64_t start) {
                             return held.contains(start + 1) &&
                                    held.contains(start + 2) && start % 7 < 5;
                           });
      if (expected.empty()) {
        EXPECT_ERROR("no episode in the replay buffer has 3 steps",
                     buffer.Sample(1));
        continue;
      }
      const TensorDict slices = Drawn(buffer, 1500);
      const Tensor starts = slices["number"].select(1, 0).contiguous();
      ASSERT_TRUE(Equal(slices["number"],
                        starts.unsqueeze(1).add(at::arange(kLength))));
      ASSERT_EQ(std::set(starts.const_data_ptr<int64_t>(),
                         starts.const_data_ptr<int64_t>() + starts.numel()),
                expected);
      ASSERT_TRUE(Equal(slices["is_init"], test::Bools({1, 0, 0})
                                               .view({1, kLength, 1})
                                               .expand({1500, kLength, 1})));
    }
  }
}

}  // namespace
}  // namespace tandem
