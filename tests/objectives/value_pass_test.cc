#include "tandem/objectives/core/value_pass.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>

#include <cstdint>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/core/run_model.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/specs/env_specs.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/model_cases.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

TEST(ValuePass, TakesChunksAndEachObservationOnce) {
  // Eight of them fill a chunk.
  constexpr int64_t kWidth = 1'000'000;
  const at::Tensor all = at::randn({2, 11, kWidth});
  const at::Tensor next = all.slice(1, 1).clone();
  next[1][4].add_(1);
  for (const at::Device device : {at::Device(at::kCPU), test::TestDevice(0)}) {
    const TensorDict rollout = TensorDict({{"observation", all.slice(1, 0, 10)},
                                           {{"next", "observation"}, next}},
                                          {2, 10})
                                   .To(device);
    std::vector<int64_t> calls;
    const ModulePtr value = Wrap(
        [&](const at::Tensor& x) {
          calls.push_back(x.size(0));
          return x.slice(1, 0, 1);
        },
        {"observation"}, {"state_value"});
    ValuePass pass(*value, "state_value");
    const TensorDict now = pass.Now(rollout, {});
    EXPECT_TRUE(
        test::Equal(now["state_value"], all.slice(1, 0, 10).slice(2, 0, 1)));
    EXPECT_TRUE(test::Equal(pass.Next(rollout, now, {})["state_value"],
                            next.slice(2, 0, 1)));
    // A plan first tries the module on two rows.
    if (device.is_cpu()) calls.erase(calls.begin());
    // A device takes every successor, rather than wait to learn which are
    // known.
    EXPECT_EQ(calls,
              (device.is_cpu() ? std::vector<int64_t>{8, 8, 4, 3}
                               : std::vector<int64_t>{8, 8, 4, 8, 8, 4}));
  }
}

TEST(ValuePass, SkipsPaddingThatLooksLikeASuccessor) {
  const auto steps = [](at::ArrayRef<float> x) {
    return at::tensor(x).view({2, 3, 1});
  };
  const at::Tensor real = steps({1, 1, 0, 1, 0, 0}).gt(0);
  const TensorDict rollout(
      {{"observation", steps({1, 2, 0, 5, 0, 0})},
       {{"next", "observation"}, steps({2, 0, 0, 6, 0, 0})},
       {PaddingMask(), real}},
      {2, 3});
  const ModulePtr value = Wrap([](const at::Tensor& x) { return x.add(10); },
                               {"observation"}, {"state_value"});
  ValuePass pass(*value, "state_value");
  const TensorDict now = pass.Now(rollout, {});
  EXPECT_TRUE(test::Equal(now["state_value"], steps({11, 12, 0, 15, 0, 0})));
  EXPECT_TRUE(test::Equal(pass.Next(rollout, now, {})["state_value"].mul(real),
                          steps({12, 10, 0, 16, 0, 0})));
}

TEST(ValuePass, GivesEachSuccessorWhatTheModuleDoes) {
  const at::NoGradGuard no_grad;
  Rng rng(0);
  for (const test::ModelCase& given : test::ActorCriticCases()) {
    for (const Context& context : {Context(), kThroughTime}) {
      TensorDictModule& value = *given.model.value;
      TensorDict rollout = test::RandomInputs(given, {5, 9}, rng);
      TensorDict next = rollout.Apply(
          [](const at::Tensor& leaf) { return leaf.roll(-1, 1); });
      if (next.Contains("is_init")) next["is_init"].zero_();
      rollout.Set("next", next);

      ValuePass pass(value, "state_value");
      const TensorDict now = pass.Now(rollout, context);
      const at::Tensor actual = pass.Next(rollout, now, context)["state_value"];
      test::WithoutKernels([&] {
        const TensorDict expected = Evaluated(value, rollout, context);
        EXPECT_TRUE(test::Near(now, expected.Select(pass.outputs()), 1e-5))
            << given.name;
        TensorDict successors = next.ShallowCopy();
        if (expected.Contains("next"))
          successors.Update(expected.GetNested("next"));
        EXPECT_TRUE(test::Near(
            actual, Evaluated(value, successors, {})["state_value"], 1e-5))
            << given.name;
      });
    }
  }
}

}  // namespace
}  // namespace tandem::internal
