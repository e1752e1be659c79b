#include "tandem/modules/func/grad.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/InferenceMode.h>

#include <latch>
#include <thread>
#include <tuple>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/func/jacobian.h"
#include "tandem/modules/func/layer.h"
#include "tandem/modules/func/vmap.h"
#include "tandem/tests/modules/func/differences.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Differences;
using test::Equal;
using test::Layer;
using test::Loss;
using test::Near;
using test::Point;
using test::Sin;
using testing::ElementsAre;

TEST(Grad, MatchesDifferencesForEachArgument) {
  const Tensor weight = Point({2, 3});
  const Tensor x = Point({3}, 1);
  const auto [by_x, by_weight] = Grad<1, 0>(Loss)(weight, x);
  EXPECT_TRUE(Near(
      by_weight,
      Differences([&](const Tensor& w) { return Loss(w, x); }, weight), 1e-8));
  EXPECT_TRUE(Near(
      by_x, Differences([&](const Tensor& v) { return Loss(weight, v); }, x),
      1e-8));
  const auto [gradient, value] = GradAndValue(Loss)(weight, x);
  EXPECT_TRUE(Equal(gradient, by_weight));
  EXPECT_TRUE(Equal(value, Loss(weight, x)));
  EXPECT_FALSE(gradient.requires_grad() || value.requires_grad() ||
               weight.requires_grad());
}

TEST(Grad, NestsWithItselfAndWithVmapInAnyOrder) {
  const Tensor x = Point({4});
  EXPECT_TRUE(Near(Grad(Grad(Sin))(x[0]), x[0].sin().neg(), 1e-12));
  EXPECT_TRUE(Near(Vmap(Grad(Grad(Grad(Sin))))(x), x.cos().neg(), 1e-12));
  EXPECT_TRUE(
      Near(Grad([](const Tensor& v) { return Vmap(Grad(Sin))(v).sum(); })(x),
           x.sin().neg(), 1e-12));
}

TEST(Grad, UnderVmapGivesPerSampleGradients) {
  const Tensor weight = Point({2, 3});
  const Tensor samples = Point({5, 3}, 1);
  const Tensor each =
      Vmap(Grad(Loss), {.in_dims = {kUnmapped, 0}})(weight, samples);
  for (int i = 0; i < 5; ++i) {
    const Tensor leaf = weight.clone().requires_grad_();
    Loss(leaf, samples[i]).backward();
    EXPECT_TRUE(Near(each[i], leaf.grad(), 1e-12));
  }
}

TEST(Grad, KeepsTheLevelsApart) {
  // d/dx (x * d/dy (x + y)) is 1. With one graph for both it would be 2.
  const auto reverse = [](const Tensor& x) {
    return x.mul(Grad([&](const Tensor& y) { return x.add(y); })(x));
  };
  const auto forward = [](const Tensor& x) {
    return x.mul(
        Jvp([&](const Tensor& y) { return x.add(y); }, x, at::ones_like(x))
            .second);
  };
  const Tensor x = Point({});
  EXPECT_EQ(Grad(reverse)(x).item<double>(), 1);
  EXPECT_EQ(Grad(forward)(x).item<double>(), 1);
  EXPECT_EQ(Jacfwd(reverse)(x).item<double>(), 1);
  EXPECT_EQ(Jacfwd(forward)(x).item<double>(), 1);

  const auto captured = [](const Tensor& outer) {
    const auto constant = [&](const Tensor& /*y*/) { return outer; };
    return Grad(constant)(outer)
        .add(Jacrev(constant)(outer))
        .add(Jacfwd(constant)(outer))
        .mul(outer);
  };
  EXPECT_EQ(Grad(captured)(x).item<double>(), 0);
  EXPECT_EQ(Jacfwd(captured)(x).item<double>(), 0);
}

TEST(Grad, CooperatesWithOrdinaryAutograd) {
  const Tensor x = Point({}).requires_grad_();
  Grad(Sin)(x).backward();
  EXPECT_TRUE(Near(x.grad(), x.sin().neg(), 1e-12));

  const at::NoGradGuard no_grad;
  EXPECT_TRUE(Near(Grad(Sin)(x), x.cos(), 1e-12));
  EXPECT_FALSE(Grad(Sin)(x).requires_grad());
  const auto stopped = [](const Tensor& v) {
    const Tensor constant = [&] {
      const at::NoGradGuard inner;
      return v.square();
    }();
    return v.sub(constant);
  };
  EXPECT_EQ(Grad(stopped)(x).item<double>(), 1);
}

TEST(Grad, TakesTensorDictsAndPassesAuxThrough) {
  const TensorDict parameters(
      {{{"layer", "weight"}, Point({2, 3})}, {"unused", Point({4})}}, {});
  const auto loss = [](const TensorDict& p, const Tensor& x) {
    const Tensor y = Layer(p[{"layer", "weight"}], x);
    return WithAux{y.square().sum(), TensorDict().Set("y", y)};
  };
  const Tensor samples = Point({5, 3}, 1);
  const auto [gradients, aux] =
      Vmap(Grad(loss), {.in_dims = {kUnmapped, 0}})(parameters, samples);
  EXPECT_THAT(gradients.batch_size(), ElementsAre(5));
  EXPECT_TRUE(Near(gradients[{"layer", "weight"}][2],
                   Grad(Loss)(Point({2, 3}), samples[2]), 1e-12));
  EXPECT_TRUE(Equal(gradients["unused"], at::zeros({5, 4}, at::kDouble)));
  EXPECT_TRUE(Near(aux["y"][2], Layer(Point({2, 3}), samples[2]), 1e-12));
}

TEST(Grad, NamesWhatCannotBeDifferentiated) {
  const Tensor x = Point({2});
  EXPECT_ERROR("a real scalar, not double [2]", Grad(Sin)(x));
  EXPECT_ERROR("by argument 0, which is long", Grad(Sin)(test::Longs({1})));
  EXPECT_ERROR(R"(by "done" in argument 0)", Grad([](const TensorDict& data) {
                 return data["x"].sum();
               })(TensorDict().Set("x", x).Set("done", x.gt(0))));
  EXPECT_ERROR("argument 0 twice", Grad<0, 0>(Sin)(x));
  const c10::InferenceMode inference;
  EXPECT_ERROR("InferenceMode", Grad(Sin)(x[0]));
}

TEST(Grad, ATensorThatEscapesIsPlain) {
  Tensor escaped;
  const Tensor x = Point({});
  Grad([&](const Tensor& v) { return escaped = v.square(); })(x);
  EXPECT_EQ(escaped.item<double>(), x.square().item<double>());
  EXPECT_FALSE(escaped.add(1).requires_grad());
  EXPECT_TRUE(Equal(Grad([&](const Tensor& v) { return v.mul(escaped); })(x),
                    x.square()));
  EXPECT_TRUE(Near(Grad(Sin)(escaped), x.square().cos(), 1e-12));
  EXPECT_TRUE(Equal(TensorDict().Set("x", escaped).Clone()["x"], x.square()));
}

TEST(Grad, RefusesToMutateWhatItCapturedAndUnwinds) {
  const Tensor captured = at::zeros({}, at::kDouble);
  EXPECT_ERROR("mutate a captured Tensor", Grad([&](const Tensor& x) {
                 return captured.add_(x);
               })(Point({})));
  EXPECT_ERROR("mutate a captured Tensor", Jacfwd(Grad([&](const Tensor& x) {
                 return captured.add_(x);
               }))(Point({})));
  EXPECT_FALSE(internal::InsideTransform());
  EXPECT_EQ(captured.item<double>(), 0);

  // An argument may be written to.
  Grad([](const Tensor& x, const Tensor& count) {
    return x.mul(count.add_(1));
  })(Point({}), captured);
  EXPECT_EQ(captured.item<double>(), 1);
}

TEST(Transforms, ThreadsDoNotDisturbEachOther) {
  // Each waits inside a different depth of transforms until the other is in
  // too, and the first then leaves while the second goes on.
  std::latch inside(2);
  std::latch first_done(1);
  const Tensor x = Point({3});
  std::thread first([&] {
    const auto function = [&](const Tensor& v) {
      inside.arrive_and_wait();
      return v.square();
    };
    EXPECT_TRUE(
        Near(Jvp(function, x, at::ones_like(x)).second, x.mul(2), 1e-12));
    first_done.count_down();
  });
  const auto function = [&](const Tensor& v) {
    inside.arrive_and_wait();
    first_done.wait();
    return v.sin();
  };
  EXPECT_TRUE(Near(Vmap(Jacfwd(Grad(function)))(x), x.sin().neg(), 1e-12));
  first.join();
}

TEST(VjpAndJvp, MultiplyTheJacobian) {
  const Tensor weight = Point({2, 3});
  const Tensor x = Point({3}, 1);
  const Tensor by_weight =
      Differences([&](const Tensor& w) { return Layer(w, x); }, weight)
          .flatten(1);
  const Tensor by_x =
      Differences([&](const Tensor& v) { return Layer(weight, v); }, x);

  const auto [value, pullback] = Vjp(Layer, weight, x);
  EXPECT_TRUE(Equal(value, Layer(weight, x)));
  for (const Tensor& cotangent : {Point({2}, 2), Point({2}, 3)}) {
    const auto [to_weight, to_x] = pullback(cotangent);
    EXPECT_TRUE(Near(to_weight.flatten(), cotangent.matmul(by_weight), 1e-8));
    EXPECT_TRUE(Near(to_x, cotangent.matmul(by_x), 1e-8));
  }
  EXPECT_ERROR("cotangent must have the shape [2], but has [3]", pullback(x));

  const std::tuple tangents(Point({2, 3}, 4), Point({3}, 5));
  const auto [same, slope] = Jvp(Layer, std::tuple(weight, x), tangents);
  EXPECT_TRUE(Equal(same, value));
  EXPECT_TRUE(Near(slope,
                   by_weight.mv(std::get<0>(tangents).flatten())
                       .add(by_x.mv(std::get<1>(tangents))),
                   1e-8));
  EXPECT_TRUE(
      Near(Jvp(Sin, x[0].expand({3}), x).second, x.mul(x[0].cos()), 1e-12));
}

TEST(VjpAndJvp, PairTensorDictsByKey) {
  const auto function = [](const TensorDict& in) {
    return WithAux{TensorDict()
                       .Set("product", in["a"].mul(in["b"]))
                       .Set("flag", in["a"].gt(0)),
                   in["a"].neg()};
  };
  const Tensor a = Point({2});
  const Tensor b = Point({2}, 1);
  const TensorDict point = TensorDict().Set("a", a).Set("b", b);
  const auto [forward, aux] =
      Jvp(function, point,
          TensorDict().Set("b", at::ones_like(b)).Set("a", at::zeros_like(a)));
  EXPECT_TRUE(Equal(forward.second["product"], a));
  EXPECT_TRUE(Equal(aux, a.neg()));
  EXPECT_ERROR(R"(tangent of "b" must have the shape [2], but is missing)",
               Jvp(function, point, point.Select({"a"})));
  EXPECT_ERROR(R"(unknown key "c")",
               Jvp(function, point, point.ShallowCopy().Set("c", a)));

  const TensorDict back =
      Vjp(function, point)
          .value.second(TensorDict()
                            .Set("flag", a.gt(0))
                            .Set("product", at::ones_like(a)));
  EXPECT_TRUE(Equal(back, TensorDict().Set("a", b).Set("b", a)));
}

}  // namespace
}  // namespace tandem
