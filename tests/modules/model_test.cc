#include "tandem/modules/model.h"

#include <ATen/Context.h>
#include <ATen/ops/randn.h>

#include <cstdint>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/weights.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using testing::ElementsAre;

EnvSpecs SpecsWith(const Spec& action) {
  return Batched({.observation = Unbounded({3}), .action = action}, 5);
}

TensorDict InitialWeights(uint64_t seed) {
  return Weights(
      *MakeModel("mlp", SpecsWith(Categorical(2)), {}, Rng(seed)).policy);
}

TEST(Model, MlpFitsTheSpecs) {
  for (const Spec& action : {Categorical(4), Unbounded({2})}) {
    const EnvSpecs specs = SpecsWith(action);
    const Model model = MakeModel("mlp", specs, {{"hidden", "7"}}, Rng(0));
    const TensorDict data =
        model.value->Forward(model.policy->Forward(specs.observation.Zero()));
    EXPECT_TRUE(specs.action.Contains(data));
    EXPECT_THAT(data["state_value"].sizes(), ElementsAre(5, 1));
    EXPECT_THAT((model.value->Parameters()[{"0", "weight"}].sizes()),
                ElementsAre(7, 3));
  }
}

TEST(Model, InitialWeightsDependOnTheStreamAlone) {
  at::manual_seed(1);
  const at::Tensor undisturbed = at::randn({3});
  at::manual_seed(1);
  const TensorDict first = InitialWeights(0);
  EXPECT_TRUE(test::Equal(at::randn({3}), undisturbed));
  EXPECT_TRUE(test::Equal(InitialWeights(0), first));
  EXPECT_FALSE(test::Equal(InitialWeights(uint64_t{1} << 32), first));
}

TEST(Model, RefusesWhatItDoesNotKnow) {
  const EnvSpecs specs = SpecsWith(Categorical(2));
  EXPECT_ERROR(R"(unknown model "mpl"; did you mean "mlp"?)",
               MakeModel("mpl", specs, {}, Rng(0)));
  EXPECT_ERROR(R"(did you mean "hidden"?)",
               MakeModel("mlp", specs, {{"hiden", "7"}}, Rng(0)));
  EXPECT_ERROR("a category or a float32 vector",
               MakeModel("mlp", SpecsWith(Categorical(2, {3})), {}, Rng(0)));
}

TEST(Model, AnIdRegisteredTwiceIsAnError) {
  for (int i = 0; i < 2; ++i) {
    RegisterModel("twice",
                  [](const EnvSpecs&, const Args&) { return Model(); });
  }
  EXPECT_ERROR("registered more than once", MakeModel("twice", {}, {}, Rng(0)));
}

}  // namespace
}  // namespace tandem
