#include "tandem/accelerator/captured_step.h"

#include <ATen/Context.h>
#include <ATen/ops/full.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/rand_like.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/accelerator/generators.h"
#include "tandem/accelerator/host_values.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

using test::Counts;
using test::Equal;
using test::Floats;
using test::TestDevice;
using testing::ElementsAre;
using testing::HasSubstr;

// What a step adds to its total, from its input and its generator.
using Term = std::function<at::Tensor(const at::Tensor& x, Rng& rng)>;

struct Totals {
  at::Tensor last;
  std::vector<std::string> failures;
  test::DeviceCounts last_costs;
  uint64_t next_draw = 0;
};

Totals AddUp(const std::function<Term()>& make, bool capture) {
  const Term term = make();
  SetCaptureEnabled(capture);
  at::manual_seed(0);
  SeedDevice(TestDevice(1), Rng(1));
  const at::Tensor total = at::zeros({2}, TestDevice(1));
  CapturedStep step(
      "adding", TestDevice(1),
      [&](const TensorDict& inputs, std::span<Rng> rngs) {
        return TensorDict().Set("twice",
                                total.add_(term(inputs["x"], rngs[0])).mul(2));
      },
      [&] { return std::vector{total}; });
  Rng rng(2);
  Totals totals;
  for (int i = 0; i < 6; ++i) {
    const test::DeviceCounts before = Counts();
    totals.last = step.Run(TensorDict().Set("x", Floats({1.0 * i, 3})),
                           {&rng, 1})["twice"];
    totals.last_costs = Counts() - before;
  }
  totals.last = totals.last.cpu();
  totals.failures = TakeCaptureFailures();
  totals.next_draw = rng.Bits64();
  SetCaptureEnabled(true);
  return totals;
}

Totals ExpectAsEager(const std::function<Term()>& make) {
  const Totals eager = AddUp(make, false);
  Totals captured = AddUp(make, true);
  EXPECT_TRUE(Equal(captured.last, eager.last));
  EXPECT_EQ(captured.next_draw, eager.next_draw);
  EXPECT_EQ(eager.last_costs.replays, 0);
  return captured;
}

at::Tensor OneDraw(Rng& rng) { return at::full({2}, rng.Uniform()); }

TEST(CapturedStep, IsOneUploadAndOneLaunchWithAllKindsOfNoise) {
  const Totals totals = ExpectAsEager([]() -> Term {
    return [](const at::Tensor& x, Rng& rng) {
      Rng first = rng.Split();
      Rng second = rng.Split();
      at::Tensor sum = x.mul(FromHost(Floats({2, 5}), x.options()));
      for (Rng* stream : {&second, &first, &second})
        sum = sum.mul(DrawnOnHost(x.device(), *stream, OneDraw)).add(1);
      return sum.add(at::rand_like(x));
    };
  });
  EXPECT_THAT(totals.failures, testing::IsEmpty());
  const auto [launches, replays, copies, waits] = totals.last_costs;
  EXPECT_THAT((std::array{launches, replays, copies, waits}),
              ElementsAre(1, 1, 1, 0));
}

TEST(CapturedStep, FallsBackAndSaysWhy) {
  const std::vector<std::pair<std::string, Term>> cases = {
      {"waits for the device",
       [](const at::Tensor& x, Rng&) { return x.mul(x.sum().item()); }},
      {"a copy from the host",
       [](const at::Tensor& x, Rng&) { return Floats({1, 2}).to(x.device()); }},
      // No comparison of a few steps would show these.
      {"random numbers on the host",
       [](const at::Tensor& x, Rng& rng) {
         return x.mul(rng.Split().Uniform() < 0.001);
       }},
      {"random numbers on the host",
       [](const at::Tensor& x, Rng& rng) {
         return x.mul(rng.Uniform() < 0.001);
       }},
      {"random numbers on the host",
       [](const at::Tensor& x, Rng&) { return x.mul(at::rand({}).lt(0.001)); }},
      {"a replay gave other results", [](const at::Tensor& x, Rng& rng) {
         Rng own = rng.Split();
         const at::Tensor noise = DrawnOnHost(x.device(), own, OneDraw);
         return noise.mul(own.Uniform());
       }}};
  for (const auto& [reason, term] : cases) {
    const Totals totals = ExpectAsEager([&] { return term; });
    EXPECT_THAT(totals.failures,
                ElementsAre(AllOf(HasSubstr("adding: "), HasSubstr(reason))));
    EXPECT_EQ(totals.last_costs.replays, 0) << reason;
  }
}

TEST(CapturedStep, HasAGraphForEachOfAFewShapesAndReadsHostValuesAgain) {
  const at::Tensor factor = Floats({0});
  CapturedStep step(
      "scaling", TestDevice(0),
      [&](const TensorDict& inputs, std::span<Rng> /*rngs*/) {
        return TensorDict().Set(
            "y", inputs["x"].mul(FromHost(factor, TestDevice(0))));
      },
      [] { return std::vector<at::Tensor>(); });
  const auto expect_scales = [&](int64_t size) {
    factor.add_(1);
    const at::Tensor x = test::Counting({size});
    EXPECT_TRUE(Equal(step.Run(TensorDict().Set("x", x))["y"], x.mul(factor)));
  };
  const test::DeviceCounts before = Counts();
  for (int i = 0; i < 10; ++i) expect_scales(2 + i % 2);
  EXPECT_EQ((Counts() - before).replays, 8);
  for (int size = 4; size < 9; ++size) expect_scales(size);
  EXPECT_THAT(TakeCaptureFailures(), ElementsAre(HasSubstr("shapes")));
}

TEST(Transfers, TakeOneCopyAndWaitOnlyForWhatComesDown) {
  const TensorDict data({{"a", test::Counting({3, 2}).t()},
                         {{"b", "c"}, test::Bools({1, 0})},
                         {"none", test::Counting({2, 0})}},
                        {2});
  const test::DeviceCounts before = Counts();
  const TensorDict there = SentTo(data, TestDevice(0));
  const Download first(there);
  const Download second(there);
  EXPECT_EQ((Counts() - before).copies, 3);
  EXPECT_EQ((Counts() - before).waits, 0);
  EXPECT_TRUE(Equal(second.Finish(), data));
  EXPECT_TRUE(Equal(first.Finish(), data));
  EXPECT_EQ((Counts() - before).waits, 1);
}

}  // namespace
}  // namespace tandem::internal
