#include "tandem/modules/func/jacobian.h"

#include <ATen/core/grad_mode.h>
#include <c10/core/InferenceMode.h>

#include <latch>
#include <tuple>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/func/grad.h"
#include "tandem/modules/func/layer.h"
#include "tandem/tests/modules/func/differences.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Differences;
using test::Equal;
using test::KeysIn;
using test::Layer;
using test::Loss;
using test::Near;
using test::Point;
using test::Sin;
using testing::ElementsAre;

TEST(Jacobians, MatchDifferencesInBothModes) {
  const Tensor weight = Point({2, 3});
  const Tensor x = Point({3, 4}, 1);
  const auto check = [&](const std::tuple<Tensor, Tensor>& blocks) {
    EXPECT_TRUE(
        Near(std::get<0>(blocks),
             Differences([&](const Tensor& w) { return Layer(w, x); }, weight),
             1e-8));
    EXPECT_TRUE(
        Near(std::get<1>(blocks),
             Differences([&](const Tensor& v) { return Layer(weight, v); }, x),
             1e-8));
  };
  check(Jacrev<0, 1>(Layer)(weight, x));
  check(Jacfwd<0, 1>(Layer)(weight, x));
  EXPECT_ERROR("needs real", Jacrev(Sin)(x.to(at::kComplexDouble)));
}

TEST(Jacobians, AreArrangedAsValueThenArgument) {
  const auto function = [](const TensorDict& in, const Tensor& x) {
    const Tensor y = Layer(in["weight"], x);
    return WithAux{
        std::pair(y.sum(),
                  TensorDict({{"y", y}, {"z", y.mul(in["gain"])}}, {2})),
        y};
  };
  const Tensor weight = Point({2, 3});
  const Tensor x = Point({3}, 1);
  const TensorDict in({{"weight", weight}, {"gain", Point({})}}, {});
  const auto check = [&](const auto& result) {
    const auto& [of_sum, of_container] = result.value;
    const auto& [by_in, by_x] = of_container;
    EXPECT_THAT(KeysIn(by_in),
                ElementsAre("y/gain", "y/weight", "z/gain", "z/weight"));
    EXPECT_TRUE(Near(by_in[{"z", "gain"}], Layer(weight, x), 1e-12));
    EXPECT_TRUE(Near(by_in[{"y", "weight"}], Jacrev(Layer)(weight, x), 1e-12));
    EXPECT_TRUE(Near(by_x["y"], Jacrev<1>(Layer)(weight, x), 1e-12));
    EXPECT_TRUE(Near(std::get<0>(of_sum)["weight"],
                     by_in[{"y", "weight"}].sum(0), 1e-12));
    EXPECT_TRUE(Equal(result.aux, Layer(weight, x)));
  };
  check(Jacrev<0, 1>(function)(in, x));
  check(Jacfwd<0, 1>(function)(in, x));
}

TEST(Hessian, MatchesDifferencesOfTheGradient) {
  const Tensor weight = Point({2, 3});
  const Tensor x = Point({3}, 1);
  const Tensor expected =
      Differences([&](const Tensor& w) { return Grad(Loss)(w, x); }, weight);
  EXPECT_TRUE(Near(Hessian(Loss)(weight, x), expected, 1e-8));
  EXPECT_TRUE(Near(Jacfwd(Jacrev(Loss))(weight, x), expected, 1e-8));
  EXPECT_TRUE(Near(Jacrev(Jacfwd(Loss))(weight, x), expected, 1e-8));
  EXPECT_TRUE(Near(Jacfwd(Jacfwd(Loss))(weight, x), expected, 1e-8));

  const TensorDict blocks = Hessian([](const TensorDict& in) {
    return Loss(in["weight"], in["x"]);
  })(TensorDict().Set("weight", weight).Set("x", x));
  EXPECT_TRUE(Near(
      blocks[{"weight", "x"}],
      Differences([&](const Tensor& v) { return Grad(Loss)(weight, v); }, x),
      1e-8));
}

}  // namespace
}  // namespace tandem
