#include "gtest/gtest.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Floats;

TEST(StepThrough, AWrappedCellCarriesItsStateAndItsGradientWithinEachEpisode) {
  const ModulePtr cell =
      Wrap([](const at::Tensor& x,
              const at::Tensor& sum) { return sum.mul(2).add(x); },
           {"x", "sum"}, {{"next", "sum"}},
           {.state_spec = {{"sum", Unbounded({})}}});
  const at::Tensor x = Floats({1, 1, 1, 1}).requires_grad_();
  TensorDict data({{"x", x}, {"sum", Floats({5, 99, 0, 99})}}, {4});
  const Context through_time = {.time = TimeMode::kSequence};
  EXPECT_ERROR(R"(the flag "is_init")", cell->Forward(data, through_time));

  const at::Tensor sums =
      cell->Forward(data.Set("is_init", test::Bools({0, 0, 1, 0}).unsqueeze(1)),
                    through_time)[{"next", "sum"}];
  EXPECT_TRUE(test::Equal(sums, Floats({11, 23, 1, 3})));
  sums[3].backward();
  EXPECT_TRUE(test::Equal(x.grad(), Floats({0, 0, 2, 1})));
}

}  // namespace
}  // namespace tandem
