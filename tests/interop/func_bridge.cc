// The C++ side of test_func.py:
//
//   func_bridge IN OUT
//
// IN has "parameters" for an Mlp, "members", which stacks several such sets,
// and samples "x" and "label". OUT gets what each transform makes of them.

#include <ATen/ops/cross_entropy_loss.h>

#include <iostream>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "tandem/base/status.h"
#include "tandem/modules/func/grad.h"
#include "tandem/modules/func/jacobian.h"
#include "tandem/modules/func/vmap.h"
#include "tandem/modules/functional.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/wrap.h"
#include "tandem/tensordict/files.h"

namespace tandem {
namespace {

using at::Tensor;

TensorDict Transformed(const TensorDict& in) {
  const auto module = MakeFunctional(Wrap(Mlp(3, {4}, 2), {"x"}, {"y"})).module;
  const auto network = [&](const TensorDict& parameters, const Tensor& x) {
    return module->Call(TensorDict().Set("x", x), parameters)["y"];
  };
  const auto loss = [&](const TensorDict& parameters, const Tensor& x,
                        const Tensor& label) {
    return at::cross_entropy_loss(network(parameters, x), label);
  };
  const TensorDict parameters = in.GetNested("parameters");
  const TensorDict direction =
      parameters.Apply([](const Tensor& tensor) { return tensor.cos(); });
  const Tensor x = in["x"];
  const Tensor label = in["label"];

  const auto [gradient, value] = GradAndValue(loss)(parameters, x, label);
  const auto [y, pullback] = Vjp(network, parameters, x);
  const auto [pulled_parameters, pulled_x] = pullback(y.sin());
  return {{{"vmap", Vmap(network, {.in_dims = {0, kUnmapped}, .out_dims = {1}})(
                        in.GetNested("members"), x)},
           {"grad", gradient},
           {"value", value},
           {"vmap_grad", Vmap(Grad(loss), {.in_dims = {kUnmapped, 0, 0}})(
                             parameters, x, label)},
           {"vjp_parameters", pulled_parameters},
           {"vjp_x", pulled_x},
           {"jvp", Jvp(network, std::tuple(parameters, x),
                       std::tuple(direction, x.cos()))
                       .second},
           {"jvp_grad", Jvp(
                            [&](const TensorDict& point) {
                              return Grad(loss)(point, x, label);
                            },
                            parameters, direction)
                            .second},
           {"jacrev", Jacrev(network)(parameters, x)},
           {"jacfwd", Jacfwd<1>(network)(parameters, x)},
           {"hessian", Hessian(loss)(parameters, x, label)}},
          {}};
}

absl::Status Run(const std::vector<std::string>& words) {
  TANDEM_ASSIGN_OR_RETURN(const TensorDict in, Load(words.at(1)));
  return Save(Transformed(in), words.at(2));
}

}  // namespace
}  // namespace tandem

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
int main(int argc, char** argv) {
  const absl::Status status = tandem::internal::Catching(
      [&] { return tandem::Run({argv, argv + argc}); });
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
