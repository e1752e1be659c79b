// Ten critics that learn at once, each from its own start. Where they have seen
// no data they disagree, which measures how little they know.
//
//   ./bazelw run //examples:ensemble

#include "tandem/modules/ensemble.h"

#include <ATen/Context.h>
#include <ATen/ops/linspace.h>

#include <iostream>
#include <vector>

#include "tandem/modules/mlp.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/adam.h"

namespace {

// [inputs, members, 1]
at::Tensor Values(tandem::TensorDictModule& critics, const at::Tensor& x) {
  return critics.Forward({{{"x", x}}, {x.size(0)}})["value"];
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a misused tensor may abort.
int main() {
  at::manual_seed(0);
  std::vector<tandem::ModulePtr> members(10);
  for (tandem::ModulePtr& member : members)
    member = tandem::Wrap(tandem::Mlp(1, {32, 32}, 1), {"x"}, {"value"});
  const tandem::ModulePtr critics = tandem::Ensemble(members);

  const at::Tensor seen = at::linspace(-1, 1, 32).unsqueeze(1);
  const at::Tensor target = seen.mul(3).sin().unsqueeze(1);
  tandem::Adam adam(critics->Parameters());
  for (int step = 0; step < 500; ++step) {
    adam.ZeroGrad();
    Values(*critics, seen).sub(target).square().mean().backward();
    adam.Step(/*learning_rate=*/0.01);
  }

  std::cout << "error: "
            << Values(*critics, seen).sub(target).abs().mean().item<float>()
            << "\nspread near the data: "
            << Values(*critics, seen).std(1).mean().item<float>()
            << "\nspread far from it: "
            << Values(*critics, seen.add(4)).std(1).mean().item<float>()
            << '\n';
}
