#include "tandem/kernels/activation.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/tanh_backward.h>
#include <ATen/ops/threshold_backward.h>

#include <cstdint>
#include <limits>
#include <span>

#include "gtest/gtest.h"
#include "tandem/kernels/matmul.h"
#include "tandem/modules/fused/mlp_layers.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal::kernels {
namespace {

using test::Near;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

at::Tensor Tanh(const at::Tensor& x) {
  at::Tensor y = x.clone();
  Activate(Activation::kTanh, y.data_ptr<float>(),
           std::span(y.data_ptr<float>(), y.numel()));
  return y;
}

// A product without depth is what it starts from.
at::Tensor Finished(Finish finish, const at::Tensor& x,
                    const at::Tensor& activated) {
  at::Tensor y = x.clone();
  auto* values = y.data_ptr<float>();
  Multiply({.rows = x.numel() / 16,
            .depth = 0,
            .columns = 16,
            .a = values,
            .b = values,
            .c = values,
            .start = values,
            .start_stride = 16,
            .finish = finish,
            .activated = activated.const_data_ptr<float>()});
  return y;
}

at::Tensor Extremes() {
  return test::Floats({kNan, kInf, -kInf, 0, -0.0, 1e-42, -1e-30, 7.79, 7.8,
                       7.81, -9, 1e10, -1e20, 3e38, 1, -1});
}

TEST(Activation, TanhKeepsItsStatedAccuracy) {
  // Every 1009th float from 2^-20 to 16.
  const at::Tensor bits =
      at::arange(std::bit_cast<int32_t>(0x1p-20F),
                 std::bit_cast<int32_t>(16.0F), 1009, at::kInt);
  const at::Tensor positive =
      bits.view(at::kFloat).slice(0, 0, bits.numel() / 16 * 16);
  const at::Tensor x = at::cat(
      {positive, positive.neg(), Extremes().slice(0, 1), at::ones({1})});
  const at::Tensor exact = x.to(at::kDouble).tanh();
  test::OnEveryInstructionSet([&] {
    const at::Tensor y = Tanh(x);
    EXPECT_TRUE(Near(y.to(at::kDouble), exact, 0, 5e-7));
    EXPECT_LE(y.abs().max().item<float>(), 1);
  });
}

TEST(Activation, AllKeepTheirStatedAccuracyAndNanBothWays) {
  const at::Tensor x = at::linspace(-30, 30, 16'000);
  x[7] = kNan;
  const at::Tensor unit = x.abs().clamp_min(1).to(at::kDouble);
  for (const Activation kind :
       {Activation::kTanh, Activation::kRelu, Activation::kElu,
        Activation::kSilu, Activation::kGelu}) {
    const at::Tensor source = x.to(at::kDouble).requires_grad_();
    const at::Tensor exact = Activated(kind, source);
    exact.sum().backward();
    test::OnEveryInstructionSet([&] {
      const at::Tensor y = x.clone();
      const at::Tensor derivative = at::ones({x.numel()});
      Activate(kind, x.const_data_ptr<float>(),
               std::span(y.data_ptr<float>(), y.numel()));
      MultiplyByDerivative(kind,
                           (NeedsInput(kind) ? x : y).const_data_ptr<float>(),
                           std::span(derivative.data_ptr<float>(), y.numel()));
      EXPECT_TRUE(Near(y.div(unit), exact.detach().div(unit), 1e-6, 0,
                       test::Nan::kMatchesNan))
          << NameOf(kind);
      EXPECT_TRUE(Near(derivative.div(unit), source.grad().div(unit), 1e-6, 0,
                       test::Nan::kMatchesNan))
          << NameOf(kind);
    });
  }
}

TEST(Activation, TouchesNothingPastAPartOfAVector) {
  const at::Tensor x = at::linspace(-2, 2, 48);
  test::OnEveryInstructionSet([&] {
    for (const int64_t size : {1, 15, 19}) {
      const at::Tensor y = at::ones({48});
      const at::Tensor gradient = at::ones({48});
      Activate(Activation::kTanh, x.const_data_ptr<float>(),
               std::span(y.data_ptr<float>(), size));
      MultiplyByDerivative(Activation::kTanh, y.const_data_ptr<float>(),
                           std::span(gradient.data_ptr<float>(), size));
      const at::Tensor wanted = x.slice(0, 0, size).tanh();
      const at::Tensor untouched = at::ones({48 - size});
      EXPECT_TRUE(Near(y, at::cat({wanted, untouched}), 1e-6));
      EXPECT_TRUE(Near(
          gradient, at::cat({wanted.square().neg().add(1), untouched}), 1e-6));
    }
  });
}

TEST(Activation, TreatsNanAndInfinityAsAtenDoes) {
  const at::Tensor x = Extremes();
  test::OnEveryInstructionSet([&] {
    EXPECT_TRUE(Near(Tanh(x), x.tanh(), 1e-6, 0, test::Nan::kMatchesNan));
    EXPECT_TRUE(test::Equal(Finished(Finish::kRelu, x, x), x.relu(),
                            test::Nan::kMatchesNan));
  });
}

TEST(Activation, BackwardTreatsThemAsAtenDoes) {
  // Every pair of an input and a gradient.
  const at::Tensor x = Extremes().repeat({16});
  const at::Tensor gradient = Extremes().repeat_interleave(16);
  test::OnEveryInstructionSet([&] {
    EXPECT_TRUE(Near(Finished(Finish::kTanhGradient, gradient, x.tanh()),
                     at::tanh_backward(gradient, x.tanh()), 1e-40, 1e-6,
                     test::Nan::kMatchesNan));
    EXPECT_TRUE(test::Equal(Finished(Finish::kReluGradient, gradient, x.relu()),
                            at::threshold_backward(gradient, x.relu(), 0),
                            test::Nan::kMatchesNan));
  });
}

}  // namespace
}  // namespace tandem::internal::kernels
