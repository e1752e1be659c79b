#include "tandem/modules/func/vmap.h"

#include <ATen/Context.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <tuple>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/func/layer.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/property.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Counting;
using test::Equal;
using test::Near;
using testing::ElementsAre;

Tensor Same(const Tensor& x) { return x; }
Tensor Plus(const Tensor& a, const Tensor& b) { return a.add(b); }

TEST(Vmap, EqualsALoopForAnyDims) {
  test::ForAll([] {
    const Tensor x = Counting(test::PickShape(1, 4, 1));
    const int64_t in = test::Pick(-x.dim(), x.dim() - 1);
    const int64_t out = test::Pick(-x.dim(), x.dim() - 1);
    const Tensor y = Counting({x.size(in)}).cos();
    const auto function = [](const Tensor& a, const Tensor& b) {
      return a.sin().mul(b).sub(a.sum());
    };
    std::vector<Tensor> results;
    results.reserve(x.size(in));
    for (int64_t i = 0; i < x.size(in); ++i)
      results.push_back(function(x.select(in, i), y[i]));
    test::Require(
        Near(Vmap(function, {.in_dims = {in, 0}, .out_dims = {out}})(x, y),
             at::stack(results, out), 1e-5, 1e-5));
  });
}

TEST(Vmap, SharesArgumentsAndNests) {
  const auto outer =
      Vmap(Vmap([](const Tensor& a, const Tensor& b) { return a.mul(b); },
                {.in_dims = {kUnmapped, 0}}),
           {.in_dims = {0, kUnmapped}});
  EXPECT_TRUE(Equal(outer(Counting({2}), Counting({3})),
                    Counting({2}).outer(Counting({3}))));
  EXPECT_THAT(Vmap(Same)(at::zeros({0, 3})).sizes(), ElementsAre(0, 3));
}

TEST(Vmap, PlacesEachResultAndExpandsConstants) {
  const Tensor constant = Counting({2});
  const auto [a, b, c] = Vmap(
      [&](const std::vector<Tensor>& x) {
        return std::tuple(x[0].add(x[1]), constant, constant);
      },
      {.out_dims = {1, -1, kUnmapped}})(
      std::vector{Counting({3, 4}), Counting({3})});
  EXPECT_TRUE(Equal(a, Counting({3, 4}).t().add(Counting({3}))));
  EXPECT_TRUE(Equal(b, constant.unsqueeze(1).expand({2, 3})));
  EXPECT_TRUE(c.is_same(constant));
}

TEST(Vmap, MapsABatchDimOfATensorDict) {
  const TensorDict data =
      WithNames(TensorDict({{"x", Counting({2, 3, 4})},
                            {{"inner", "y"}, Counting({2, 3})},
                            {"task", NonTensor("lift")}},
                           {2, 3}),
                {"env", "time"});
  const TensorDict result = Vmap(
      [](TensorDict slice) {
        EXPECT_THAT(slice.batch_size(), ElementsAre(2));
        return slice.Set("sum", slice["x"].sum(-1).add(slice[{"inner", "y"}]));
      },
      {.in_dims = {-1}})(data);
  EXPECT_THAT(result.batch_size(), ElementsAre(3, 2));
  EXPECT_THAT(result.names(), ElementsAre("", "env"));
  EXPECT_TRUE(
      Equal(result["sum"], data["x"].sum(-1).add(data[{"inner", "y"}]).t()));
  EXPECT_EQ(result.GetNonTensor("task").AsString(), "lift");
  EXPECT_FALSE(data.Contains("sum"));
}

TEST(Vmap, TakesLazyStacksAndLeavesASharedContainerAlone) {
  const TensorDict member({{"x", Counting({2})}}, {});
  const TensorDict result = Vmap(
      [](const TensorDict& mapped, TensorDict shared) {
        return shared.Set("y", mapped["x"].mul(shared["x"]));
      },
      {.in_dims = {0, kUnmapped}})(LazyStack({member, member, member}), member);
  EXPECT_TRUE(Equal(result["y"], Counting({2}).square().expand({3, 2})));
  EXPECT_FALSE(member.Contains("y"));
}

TEST(Vmap, NamesWhatDoesNotFit) {
  const Tensor x = Counting({3, 2});
  EXPECT_ERROR("has 3 in_dims, but got 2 arguments",
               Vmap(Plus, {.in_dims = {0, 0, 0}})(x, x));
  EXPECT_ERROR("argument 1 has 2 where an earlier one has 3",
               Vmap(Plus, {.in_dims = {0, 1}})(x, x));
  EXPECT_ERROR("dim 2 of argument 0, whose shape is [3, 2]",
               Vmap(Same, {.in_dims = {2}})(x));
  EXPECT_ERROR("whose batch size is []", Vmap([](const TensorDict& data) {
                 return data;
               })(TensorDict().Set("x", x)));
  EXPECT_ERROR("at least one argument",
               Vmap(Same, {.in_dims = {kUnmapped}})(x));
  EXPECT_ERROR("has 2 out_dims, but the function returned 1",
               Vmap(Same, {.out_dims = {0, 0}})(x));
  EXPECT_ERROR("cannot make the members dim 2",
               Vmap(Same, {.out_dims = {2}})(x));
  EXPECT_ERROR("cannot be shared", Vmap(Same, {.out_dims = {kUnmapped}})(x));
}

TEST(Vmap, DropoutFollowsTheRandomness) {
  const auto drop = [](Randomness randomness) {
    return Vmap([](const Tensor& x) { return at::dropout(x, 0.5, true); },
                {.randomness = randomness})(at::ones({2, 200}));
  };
  at::manual_seed(0);
  EXPECT_ERROR("randomness", drop(Randomness::kError));
  const Tensor same = drop(Randomness::kSame);
  EXPECT_TRUE(Equal(same[0], same[1]));
  EXPECT_NEAR(same.eq(0).sum().item<double>(), 200, 60);
  const Tensor different = drop(Randomness::kDifferent);
  EXPECT_FALSE(Equal(different[0], different[1]));
}

TEST(Vmap, BackwardReachesWhatItCapturedOnAnyDevice) {
  for (const at::Device device : {at::Device(at::kCPU), test::TestDevice(1)}) {
    const Tensor weight = Counting({2}).to(device).requires_grad_();
    const Tensor x = Counting({3, 2}).to(device);
    Vmap([&](const Tensor& row) { return row.dot(weight); })(x)
        .sum()
        .backward();
    EXPECT_TRUE(Equal(weight.grad(), x.sum(0)));
  }
}

TEST(Vmap, AnExceptionUnwindsTheStack) {
  const auto fail = [](const Tensor& x) { return x.mm(x); };
  EXPECT_ERROR("", Vmap(Vmap(fail))(Counting({2, 3, 4})));
  EXPECT_FALSE(internal::InsideTransform());
  EXPECT_TRUE(Equal(Vmap(Same)(Counting({2})), Counting({2})));
}

TEST(Vmap, ASliceThatEscapesIsAnError) {
  Tensor escaped;
  Vmap([&](const Tensor& x) { return escaped = x; })(Counting({2}));
  EXPECT_ERROR("escaped", escaped.add(1));
}

}  // namespace
}  // namespace tandem
