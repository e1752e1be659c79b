// A 16-WIDTH-WIDTH-4 tanh network in the kernels and in ATen, whatever Mlp
// itself would choose. The limits in modules/fused/mlp_node.cc follow from
// where the two cross.

#include "tandem/kernels/mlp.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/randn.h>
#include <torch/csrc/autograd/autograd.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "benchmark/benchmark.h"
#include "tandem/base/process/heap.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/fused/mlp_node.h"
#include "tandem/modules/mlp.h"

namespace tandem {
namespace {

namespace kernels = internal::kernels;

constexpr int64_t kInputs = 16;
constexpr int64_t kOutputs = 4;

struct Workload {
  explicit Workload(const benchmark::State& state)
      : backward(state.range(0) != 0),
        mlp(kInputs, {state.range(1), state.range(1)}, kOutputs),
        rows(state.range(2)),
        input(at::randn({rows, kInputs})),
        gradient(at::randn({rows, kOutputs})) {
    internal::KeepFreedMemory();
    at::set_num_threads(1);
  }

  bool backward;
  Mlp mlp;
  int64_t rows;
  at::Tensor input;
  at::Tensor gradient;
};

// Packs the weights anew for each call, as Mlp does outside a collector.
void Kernels(benchmark::State& state) {
  const Workload work(state);
  const Workload gradients(state);
  const auto layers = internal::KernelLayers(internal::LayersOf(*work.mlp));
  const auto sums = internal::KernelLayers(internal::LayersOf(*gradients.mlp));
  const at::Tensor output = at::empty_like(work.gradient);
  const auto* input = work.input.const_data_ptr<float>();
  for ([[maybe_unused]] auto call : state) {
    const kernels::PackedMlp packed(layers, {kernels::Activation::kTanh},
                                    work.backward);
    const at::Tensor scratch =
        at::empty({work.backward ? work.rows : 0, packed.saved_width()});
    float* saved = work.backward ? scratch.data_ptr<float>() : nullptr;
    packed.Forward(input, work.rows, output.data_ptr<float>(), saved);
    if (work.backward) {
      kernels::PackedMlp::Sums own(packed);
      packed.Backward(input, work.rows, saved,
                      work.gradient.const_data_ptr<float>(), &own, nullptr);
      own.AddTo(sums);
    }
  }
}

void Aten(benchmark::State& state) {
  Workload work(state);
  SetKernelsEnabled(false);
  const at::AutoGradMode mode(work.backward);
  const std::vector<at::Tensor> parameters = work.mlp->parameters();
  for ([[maybe_unused]] auto call : state) {
    const at::Tensor output = work.mlp->forward(work.input);
    if (work.backward)
      torch::autograd::grad({output}, parameters, {work.gradient});
  }
}

void Sizes(benchmark::Benchmark* family) {
  family->ArgNames({"backward", "width", "rows"})
      ->ArgsProduct(
          {{0, 1}, {64, 128, 256, 512, 1024}, {1, 4, 16, 64, 256, 2048}})
      ->Unit(benchmark::kMicrosecond);
}

BENCHMARK(Kernels)->Apply(Sizes);
BENCHMARK(Aten)->Apply(Sizes);

}  // namespace
}  // namespace tandem
