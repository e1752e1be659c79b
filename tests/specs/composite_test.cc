#include "tandem/specs/composite.h"

#include <ATen/ops/zeros.h>

#include <optional>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/specs/env_specs.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::TestDevice;
using testing::ElementsAre;

Composite Sample() {
  return {{{"a", Bounded(1, 2, {3, 2})}, {{"n", "b"}, Categorical(4, {3})}},
          {3}};
}

TEST(Composite, MakesAndChecksContainers) {
  Rng rng(0);
  TensorDict data = Sample().Rand(rng);
  EXPECT_THAT(data.batch_size(), ElementsAre(3));
  EXPECT_TRUE(Sample().Contains(data.Set("extra", at::zeros({3}))));
  EXPECT_FALSE(Sample().Contains(data.Select({"a"})));
  const TensorDict zeros = Sample().Zero();
  EXPECT_TRUE(Sample().Contains(Sample().Project(zeros)));
  EXPECT_FALSE(Sample().Contains(zeros));
}

TEST(Composite, IsAValue) {
  const Composite original = Sample();
  Composite copy = original;
  EXPECT_TRUE(copy.Erase({"n", "b"}));
  EXPECT_TRUE(original.Has({"n", "b"}));
  EXPECT_NE(copy, original);
  copy.Erase("a");
  EXPECT_EQ(copy.Set({"n", "b"}, Categorical(4, {3})).Set("a", original["a"]),
            original);
}

TEST(Composite, AFailedSetChangesNothing) {
  Composite spec = Sample();
  EXPECT_ERROR(R"(cannot set "new/c": its shape [2])",
               spec.Set({"new", "c"}, Unbounded({2})));
  EXPECT_ERROR(R"("a" is a leaf)", spec.Set({"a", "c"}, Unbounded({3})));
  EXPECT_ERROR(R"(no spec "c")", spec["c"]);
  EXPECT_EQ(spec, Sample());
}

TEST(Composite, ClearDeviceReachesEveryLevelButNoLeaf) {
  Composite spec = Sample().To(TestDevice(1)).Set("c", Unbounded({3}));
  EXPECT_EQ(spec["c"].device(), TestDevice(1));
  EXPECT_EQ(&spec.ClearDevice(), &spec);
  EXPECT_EQ(spec.device(), std::nullopt);
  EXPECT_EQ(spec.GetNested("n").device(), std::nullopt);
  EXPECT_EQ((spec.Zero()[{"n", "b"}].device()), TestDevice(1));
}

TEST(Composite, ExpandsItsLeaves) {
  EXPECT_EQ(Sample().Expand({5, 3})["a"], Bounded(1, 2, {5, 3, 2}));
  EXPECT_ERROR("cannot expand", Sample().Expand({4}));
}

TEST(EnvSpecs, BatchedAddsTheDimAndTheDevice) {
  const EnvSpecs specs =
      Batched({.observation = Unbounded({3}), .action = Categorical(2)}, 4,
              TestDevice(0));
  EXPECT_EQ(specs.observation["observation"],
            Unbounded({4, 3}).To(TestDevice(0)));
  EXPECT_THAT(specs.action["action"].shape(), ElementsAre(4));
  EXPECT_THAT(specs.reward["reward"].shape(), ElementsAre(4, 1));
  EXPECT_THAT(specs.done["truncated"].shape(), ElementsAre(4, 1));
}

}  // namespace
}  // namespace tandem
