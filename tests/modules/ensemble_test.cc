#include "tandem/modules/ensemble.h"

#include <ATen/Context.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/stack.h>

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/func/jacobian.h"
#include "tandem/modules/func/vmap.h"
#include "tandem/modules/functional.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/recurrent.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::KeysIn;
using test::Near;

TensorDict Input() {
  at::manual_seed(7);
  return {{{"x", at::randn({3, 4})},
           {"is_init", test::Bools({0, 1, 0}).view({3, 1})}},
          {3}};
}

ModulePtr Critic() { return Wrap(Mlp(4, {5}, 1), {"x"}, {"y"}); }

TEST(Ensemble, OfMlpsEqualsALoopInsideOtherTransforms) {
  at::manual_seed(7);
  const auto member = [] { return Wrap(Mlp(4, {5, 3}, 2), {"x"}, {"y"}); };
  const std::vector<ModulePtr> members = {member(), member(), member()};
  const auto module = MakeFunctional(members[0]).module;
  const TensorDict stacked = StackWeights(members).GetNested("parameters");
  const auto call = [&](const TensorDict& parameters, const Tensor& x) {
    return module->Call(TensorDict().Set("x", x), parameters)["y"];
  };
  const Tensor x = at::randn({2, 3, 4});
  for (const MappedDim dim : {kUnmapped, MappedDim(1)}) {
    const auto mapped = [&](const TensorDict& all) {
      return Vmap(call, {.in_dims = {0, dim}})(all, x);
    };
    const auto looped = [&](const TensorDict& all) {
      std::vector<Tensor> values;
      for (const TensorDict& own : Unbind(all))
        values.push_back(call(own, dim ? x.select(1, std::ssize(values)) : x));
      return at::stack(values);
    };
    EXPECT_TRUE(Near(mapped(stacked), looped(stacked), 1e-6));
    EXPECT_TRUE(Near(Jacrev(mapped)(stacked), Jacrev(looped)(stacked), 1e-6));
    EXPECT_TRUE(Near(Jacfwd(mapped)(stacked), Jacrev(looped)(stacked), 1e-6));
    EXPECT_TRUE(Near(Vmap(mapped, {.in_dims = {1}})(Unsqueeze(stacked, 1))[0],
                     looped(stacked), 1e-6));
  }
}

TEST(Ensemble, PutsItsMembersAfterTheBatchDims) {
  at::manual_seed(7);
  const auto member = [] {
    return Sequential({Gru({.input_size = 4, .hidden_size = 5, .in_key = "x"}),
                       Wrap(Mlp(5, {}, 1), {"features"}, {"y"})});
  };
  const std::vector<ModulePtr> members = {member(), member()};
  const ModulePtr ensemble = Ensemble(members);
  EXPECT_EQ(ensemble->state_spec(),
            (Composite{{"recurrent_state", Unbounded({2, 1, 5})}}));
  EXPECT_THAT(KeysIn(ensemble->Parameters()),
              testing::ContainerEq(KeysIn(members[0]->Parameters())));

  const Tensor state = at::randn({3, 2, 1, 5});
  const TensorDict all =
      ensemble->Forward(Input().Set("recurrent_state", state));
  const TensorDict one =
      members[1]->Forward(Input().Set("recurrent_state", state.select(1, 1)));
  for (const Key& key : ensemble->out_keys())
    EXPECT_TRUE(Near(all[key].select(1, 1), one[key], 1e-6)) << key;
  EXPECT_ERROR("module 1 differs from the first",
               StackWeights({Critic(), Wrap(Mlp(4, {6}, 1), {"x"}, {"y"})}));
  EXPECT_ERROR("only in their weights",
               Ensemble({Critic(),
                         Wrap(Mlp(4, {5}, 1, {.activation = Activation::kRelu}),
                              {"x"}, {"y"})}));
}

}  // namespace
}  // namespace tandem
