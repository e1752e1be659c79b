#include "tandem/modules/func/differentiate.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_make_dual.h>
#include <ATen/ops/_unpack_dual.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/forward_grad.h>

#include <algorithm>
#include <mutex>

#include "tandem/modules/func/layer.h"

namespace tandem::internal {
namespace {

bool IsDifferentiable(const at::Tensor& tensor) {
  return tensor.is_floating_point() || tensor.is_complex();
}

void CheckDifferentiable(const Tree& tree, size_t position) {
  if (const TensorDict* data = tree.container()) {
    for (const auto& [key, tensor] : data->Leaves()) {
      TORCH_CHECK(IsDifferentiable(tensor), "cannot differentiate by ", key,
                  " in argument ", position, ", which is ", tensor.dtype());
    }
    return;
  }
  for (const at::Tensor& tensor : LeavesOf(tree)) {
    TORCH_CHECK(IsDifferentiable(tensor), "cannot differentiate by argument ",
                position, ", which is ", tensor.dtype());
  }
}

// Calls the function inside `layer`, with `point` for the arguments that vary.
// The others enter too, so that it may write into them.
Output CallAt(const Problem& problem, const TransformLayer& layer,
              const Tree& point) {
  Trees arguments(problem.arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto found = std::ranges::find(problem.varied, i);
    if (found == problem.varied.end()) {
      arguments[i] = MapLeaves(
          problem.arguments[i],
          [&](const at::Tensor& tensor) { return layer.Enter(tensor); });
    } else {
      arguments[i] = problem.varied.size() == 1
                         ? point
                         : (*point.branches())[found - problem.varied.begin()];
    }
  }
  return problem.function(arguments);
}

Tree Leave(const TransformLayer& layer, const Tree& tree) {
  return MapLeaves(
      tree, [&](const at::Tensor& tensor) { return layer.Leave(tensor); });
}

Output Leave(const TransformLayer& layer, const Output& output) {
  return {.value = Leave(layer, output.value), .aux = Leave(layer, output.aux)};
}

// Calls the function, and gives the leaves of the layer's graph as `inputs`.
Output Record(const Problem& problem, const TransformLayer& layer,
              const Tree& point, Tensors& inputs) {
  return CallAt(problem, layer, MapLeaves(point, [&](const at::Tensor& tensor) {
                  return inputs.emplace_back(layer.Track(tensor));
                }));
}

// Zeros for an input that no value depends on.
Tensors Backward(const Tensors& values, const Tensors& cotangents,
                 const Tensors& inputs) {
  Tensors roots;
  Tensors seeds;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!values[i].requires_grad()) continue;
    roots.push_back(values[i]);
    seeds.push_back(cotangents[i]);
  }
  Tensors gradients(inputs.size());
  if (!roots.empty() && !inputs.empty()) {
    gradients = torch::autograd::grad(
        roots, inputs, seeds, /*retain_graph=*/true,
        /*create_graph=*/at::GradMode::is_enabled(), /*allow_unused=*/true);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!gradients[i].defined()) gradients[i] = at::zeros_like(inputs[i]);
  }
  return gradients;
}

// libtorch has one level of forward mode for the whole process, and closing it
// erases every tangent. So nested calls and all threads share it, and the last
// closes it, unless the program had opened it itself.
class ForwardMode {
 public:
  static constexpr int64_t kLevel = 0;

  ForwardMode() {
    const std::scoped_lock lock(state().mutex);
    if (state().users++ > 0) return;
    state().opened = Level::try_get_by_idx(kLevel) == nullptr;
    if (state().opened) Level::get_next_idx();
  }
  ForwardMode(const ForwardMode&) = delete;
  ForwardMode& operator=(const ForwardMode&) = delete;
  ~ForwardMode() {
    const std::scoped_lock lock(state().mutex);
    if (--state().users == 0 && state().opened) Level::release_idx(kLevel);
  }

 private:
  using Level = torch::autograd::ForwardADLevel;

  struct State {
    std::mutex mutex;  // Guards the rest.
    int64_t users = 0;
    bool opened = false;
  };

  static State& state() {
    static auto* const shared = new State;
    return *shared;
  }

  c10::AutoFwGradMode enabled_{true};
};

}  // namespace

Tree Problem::Point() const {
  Trees point;
  for (const size_t position : varied) {
    TORCH_CHECK(std::ranges::count(varied, position) == 1,
                "cannot differentiate by argument ", position, " twice");
    CheckDifferentiable(arguments[position], position);
    point.push_back(arguments[position]);
  }
  return point.size() == 1 ? point.front() : Tree{point};
}

Derivative Gradient(const Problem& problem) {
  const Tree point = problem.Point();
  const TransformLayer layer = TransformLayer::Reverse();
  const at::AutoGradMode enabled(true);
  Tensors inputs;
  const Output output = Record(problem, layer, point, inputs);
  const auto& value = std::get<at::Tensor>(output.value.held);
  TORCH_CHECK(
      value.defined(),
      "Grad needs a function that returns a scalar, not an undefined tensor");
  TORCH_CHECK(value.dim() == 0 && value.is_floating_point(),
              "Grad needs a function that returns a real scalar, not ",
              value.dtype(), " ", value.sizes(),
              "; reduce it, or use Vjp or Jacrev");
  return {.output = Leave(layer, output),
          .derivative = Leave(
              layer, WithLeaves(point, Backward({value}, {at::ones_like(value)},
                                                inputs)))};
}

Derivative Directional(const Problem& problem, const Tree& tangent) {
  const Tree point = problem.Point();
  const Tensors tangents = LeavesLike(point, tangent, "tangent");
  const TransformLayer layer = TransformLayer::Forward();
  const ForwardMode mode;
  size_t next = 0;
  const Output output = CallAt(
      problem, layer, MapLeaves(point, [&](const at::Tensor& primal) {
        // The tangent gets the primal's strides, which must not overlap.
        const bool overlaps = std::ranges::count(primal.strides(), 0) > 0;
        return at::_make_dual(
            overlaps ? primal.clone(at::MemoryFormat::Contiguous) : primal,
            tangents[next++], ForwardMode::kLevel);
      }));
  const Tree derivative = MapLeaves(output.value, [&](const at::Tensor& dual) {
    const auto [primal, found] = at::_unpack_dual(dual, ForwardMode::kLevel);
    return layer.Leave(found.defined() ? found : at::zeros_like(primal));
  });
  return {.output = Leave(layer, output), .derivative = derivative};
}

Pullback::Pullback(const Problem& problem) : point_(problem.Point()) {
  const TransformLayer layer = TransformLayer::Reverse();
  const at::AutoGradMode enabled(true);
  const Output output = Record(problem, layer, point_, inputs_);
  // A value that the function only captured must not lead into the graph of a
  // layer outside.
  for (const at::Tensor& value : LeavesOf(output.value))
    values_.push_back(value.alias());
  output_ = Leave(layer, output);
}

Tree Pullback::operator()(const Tree& cotangent) const {
  return WithLeaves(
      point_,
      Backward(values_, LeavesLike(output_.value, cotangent, "cotangent"),
               inputs_));
}

}  // namespace tandem::internal
