// Ten critics, 4-WIDTH-WIDTH-1 with ReLU, on one batch of 32: mapped, and in a
// loop. compare_ensemble.py sets them against Python.

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/stack.h>
#include <torch/csrc/autograd/autograd.h>

#include <functional>
#include <string>
#include <vector>

#include "benchmark/benchmark.h"
#include "tandem/base/process/heap.h"
#include "tandem/modules/functional.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"

namespace tandem {
namespace {

constexpr int64_t kCritics = 10;
constexpr int64_t kRows = 32;

std::vector<ModulePtr> Critics(const benchmark::State& state) {
  std::vector<ModulePtr> critics(kCritics);
  for (ModulePtr& critic : critics) {
    critic = Wrap(Mlp(4, {state.range(1), state.range(1)}, 1,
                      {.activation = Activation::kRelu}),
                  {"x"}, {"value"});
  }
  return critics;
}

// `values` gives [critics, rows, 1].
void Measure(benchmark::State& state, const TensorDict& parameters,
             const std::function<at::Tensor(const TensorDict&)>& values) {
  internal::KeepFreedMemory();
  at::set_num_threads(1);
  const TensorDict data({{"x", at::randn({kRows, 4})}}, {kRows});
  std::vector<at::Tensor> leaves;
  for (const auto& [key, tensor] : parameters.Leaves())
    leaves.push_back(tensor);
  const bool backward = state.range(0) != 0;
  const at::AutoGradMode mode(backward);
  for ([[maybe_unused]] const auto iteration : state) {
    const at::Tensor result = values(data);
    if (backward) torch::autograd::grad({result.sum()}, leaves);
  }
}

void Mapped(benchmark::State& state) {
  const std::vector<ModulePtr> critics = Critics(state);
  const auto module = MakeFunctional(critics.front()).module;
  const TensorDict parameters = StackWeights(critics).GetNested("parameters");
  Measure(state, parameters, [&](const TensorDict& data) {
    return module->VmapCall(data, parameters)["value"];
  });
}

void Loop(benchmark::State& state) {
  const std::vector<ModulePtr> critics = Critics(state);
  TensorDict parameters;
  for (size_t i = 0; i < critics.size(); ++i)
    parameters.Set(std::to_string(i), critics[i]->Parameters());
  Measure(state, parameters, [&](const TensorDict& data) {
    std::vector<at::Tensor> values;
    values.reserve(critics.size());
    for (const ModulePtr& critic : critics)
      values.push_back(critic->Forward(data)["value"]);
    return at::stack(values);
  });
}

BENCHMARK(Mapped)
    ->ArgNames({"backward", "width"})
    ->ArgsProduct({{0, 1}, {64, 256}});
BENCHMARK(Loop)
    ->ArgNames({"backward", "width"})
    ->ArgsProduct({{0, 1}, {64, 256}});

}  // namespace
}  // namespace tandem
