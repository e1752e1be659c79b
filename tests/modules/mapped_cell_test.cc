// A functional GRU cell under vmap, with each choice of mapped dims.

#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/randn.h>

#include <memory>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/functional.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/modules/networks.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Equal;
using test::GruCell;
using test::Input;
using test::Near;
using testing::ElementsAre;

class MappedCell : public testing::Test {
 protected:
  Tensor Alone(int64_t i, const TensorDict& data) const {
    return cells[i]->Forward(data.ShallowCopy())["y"];
  }

  // NOLINTBEGIN(*-non-private-member-variables-in-classes)
  std::vector<ModulePtr> cells = {GruCell(), GruCell(), GruCell(), GruCell()};
  std::shared_ptr<FunctionalModule> module = MakeFunctional(cells[0]).module;
  TensorDict parameters = StackWeights(cells).GetNested("parameters");
  // NOLINTEND(*-non-private-member-variables-in-classes)
};

TEST_F(MappedCell, SharedInputsGiveANewContainer) {
  for (const TensorDict& data : {Input(), Input().Select({"x"})}) {
    const TensorDict result = module->VmapCall(data, parameters);
    EXPECT_THAT(result.batch_size(), ElementsAre(4, 3));
    EXPECT_THAT(result["y"].sizes(), ElementsAre(4, 3, 8));
    EXPECT_TRUE(Equal(result["x"], data["x"].expand({4, 3, 4})));
    EXPECT_TRUE(Near(result["y"][2], Alone(2, data), 1e-6));
    EXPECT_FALSE(data.Contains("y"));
  }
  module->VmapCall(Input(), parameters)["y"].sum().backward();
  EXPECT_GT(parameters["weight_ih"].grad()[3].abs().sum().item<double>(), 0);
}

TEST_F(MappedCell, MappedInputsKeepTheirContainer) {
  for (const std::vector<MappedDim>& dims :
       {std::vector<MappedDim>{0}, {0, 0}, {1}}) {
    const int64_t dim = dims[0].value_or(0);
    const TensorDict data = Transpose(
        TensorDict({{"x", at::randn({4, 3, 4})}, {"h", at::randn({4, 3, 8})}},
                   {4, 3}),
        0, dim);
    module->VmapCall(data, parameters, {}, {.inputs = dims});
    const TensorDict member = Unbind(data, dim)[2];
    EXPECT_TRUE(Near(member["y"], Alone(2, member), 1e-6));
  }
}

TEST_F(MappedCell, TakesADimForEachArgument) {
  const TensorDict data = Input().Set("h", at::randn({3, 4, 8}));
  const TensorDict last =
      WithBatchSize(parameters, {}).Apply([](const Tensor& tensor) {
        return tensor.movedim(0, -1);
      });
  const TensorDict result = module->VmapCall(
      data, last, {}, {.parameters = -1, .inputs = {kUnmapped, 1}});
  EXPECT_TRUE(Near(
      result["y"][2],
      Alone(2, data.ShallowCopy().Set("h", data["h"].select(1, 2))), 1e-6));
  EXPECT_ERROR("has 2 in-keys, but got 3 dims",
               module->VmapCall(data, parameters, {}, {.inputs = {0, 0, 0}}));
}

}  // namespace
}  // namespace tandem
