// A gradient for each sample in one pass. The longest belongs to the sample
// whose target is wrong.
//
//   ./bazelw run //examples:per_sample_gradients

#include <ATen/Context.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>

#include <iostream>

#include "tandem/modules/func/grad.h"
#include "tandem/modules/func/vmap.h"
#include "tandem/modules/functional.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/wrap.h"
#include "tandem/tensordict/arithmetic.h"
#include "tandem/tensordict/reductions.h"

// NOLINTNEXTLINE(bugprone-exception-escape): a misused tensor may abort.
int main() {
  using tandem::TensorDict;

  at::manual_seed(0);
  const tandem::ModulePtr network =
      tandem::Wrap(tandem::Mlp(3, {16}, 1), {"x"}, {"prediction"});
  const TensorDict samples(
      {{"x", at::randn({64, 3})}, {"target", at::zeros({64, 1})}}, {64});
  samples["target"][17] = 10;

  // The loss of one sample, as a function of the parameters.
  const tandem::Functional functional = tandem::MakeFunctional(network);
  const auto loss = [&](const TensorDict& parameters,
                        const TensorDict& sample) {
    return at::mse_loss(
        functional.module->Call(sample, parameters)["prediction"],
        sample["target"]);
  };
  const TensorDict gradients =
      tandem::Vmap(tandem::Grad(loss), {.in_dims = {tandem::kUnmapped, 0}})(
          functional.parameters, samples);
  std::cout << gradients << '\n';

  at::Tensor squares = at::zeros({64});
  for (const auto& [key, gradient] : gradients.Leaves())
    squares = squares + gradient.flatten(1).square().sum(1);
  std::cout << "longest gradient: " << squares.argmax().item<int>() << '\n';

  // Their mean is the ordinary gradient of the whole batch.
  at::mse_loss(network->Forward(samples)["prediction"], samples["target"])
      .backward();
  const TensorDict ordinary = network->Parameters().Apply(
      [](const at::Tensor& parameter) { return parameter.grad(); });
  std::cout
      << "difference from backward: "
      << AllElements(Mean(gradients, 0) - ordinary).abs().max().item<float>()
      << '\n';
}
