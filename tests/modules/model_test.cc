#include "tandem/modules/model.h"

#include <ATen/Context.h>
#include <ATen/ops/randn.h>

#include <cstdint>

#include "gtest/gtest.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

EnvSpecs SpecsWith(const Spec& action) {
  return Batched({.observation = Unbounded({3}), .action = action}, 5);
}

TensorDict InitialWeights(uint64_t seed) {
  return Weights(
      *MakeModel("actor_critic", SpecsWith(Categorical(2)), {}, Rng(seed))
           .policy);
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
  EXPECT_ERROR(R"(unknown model "actor_critik"; did you mean "actor_critic"?)",
               MakeModel("actor_critik", specs, {}, Rng(0)));
  EXPECT_ERROR(R"(did you mean "hidden"?)",
               MakeModel("actor_critic", specs, {{"hiden", "7"}}, Rng(0)));
}

TEST(Model, AnIdRegisteredTwiceIsAnError) {
  for (int i = 0; i < 2; ++i) {
    RegisterModel("twice",
                  [](const EnvSpecs&, const Args&) { return Model(); });
  }
  EXPECT_ERROR("registered more than once", MakeModel("twice", {}, {}, Rng(0)));
}

TEST(Models, AProgramsOwnReplacesABuiltInOneWithItsId) {
  RegisterModel("recurrent_q_network",
                [](const EnvSpecs& /*specs*/, const Args& /*args*/) {
                  return Model{.policy = Wrap(Mlp(1, {}, 1), {"x"}, {"mine"})};
                });
  EXPECT_EQ(
      MakeModel("recurrent_q_network", {}, {}, Rng(0)).policy->out_keys().at(0),
      Key("mine"));
}

}  // namespace
}  // namespace tandem
