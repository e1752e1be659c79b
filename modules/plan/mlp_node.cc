#include "tandem/modules/plan/mlp_node.h"

#include <ATen/ops/baddbmm.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>
#include <torch/csrc/autograd/saved_variable.h>

#include <algorithm>
#include <concepts>
#include <memory>
#include <optional>
#include <utility>

#include "tandem/kernels/layer_norm.h"
#include "tandem/kernels/mlp.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/func/layer.h"
#include "tandem/modules/plan/parallel.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

using torch::autograd::variable_list;

// Past it, packing the weights costs more than few rows save.
constexpr int64_t kMaxWeightsPerRow = 8192;

bool IsPlainFloat(const at::Tensor& tensor) {
  return tensor.scalar_type() == at::kFloat && IsPlain(tensor);
}

at::Tensor RunInAten(const MlpLayers& mlp, at::Tensor x) {
  const std::vector<at::Tensor>& all = mlp.parameters;
  for (size_t i = 0; i < all.size(); i += mlp.stride()) {
    x = at::linear(x, all[i], all[i + 1]);
    if (!mlp.IsActivated(i)) break;
    if (mlp.layer_norm)
      x = at::layer_norm(x, {x.size(-1)}, all[i + 2], all[i + 3],
                         kernels::kLayerNormEpsilon);
    x = Activated(mlp.activation, x);
  }
  return x;
}

// For the members of an ensemble: one batched product for each layer, where
// Vmap by itself takes a dozen operators. Undefined unless the innermost
// transform maps every parameter.
at::Tensor RunMembers(const MlpLayers& mlp, const at::Tensor& input,
                      int64_t rows) {
  const std::optional<int64_t> level = InnermostVmap();
  if (!level || mlp.layer_norm) return {};
  std::vector<at::Tensor> stacks;
  for (const at::Tensor& parameter : mlp.parameters) {
    const auto [stack, dim] = RevealDim(parameter, *level);
    if (!dim) return {};
    stacks.push_back(*dim == 0 ? stack : stack.movedim(*dim, 0));
  }

  // With the rows last, no weight needs transposing.
  const auto [all, dim] = RevealDim(input, *level);
  const int64_t members = stacks.front().size(0);
  const int64_t width = input.size(-1);
  at::Tensor x =
      dim ? all.movedim(*dim, 0).reshape({members, rows, width}).mT()
          : all.reshape({rows, width}).t().expand({members, width, rows});
  for (size_t i = 0; i < stacks.size(); i += 2) {
    x = at::baddbmm(stacks[i + 1].unsqueeze(-1), stacks[i], x);
    if (mlp.IsActivated(i)) x = Activated(mlp.activation, x);
  }

  std::vector<int64_t> shape = input.sizes().vec();
  shape.back() = x.size(1);
  shape.insert(shape.begin(), members);
  return HideDim(x.mT().contiguous().view(shape), 0, *level);
}

RowParts RowPartsOf(const MlpLayers& mlp, int64_t rows) {
  int64_t work = 0;
  for (const at::Tensor& parameter : mlp.parameters) work += parameter.numel();
  return {{.count = rows}, work, ComputeThreads()};
}

bool KernelsApply(const MlpLayers& mlp, int64_t rows) {
  return KernelsEnabled() && DispatchIsPlain() &&
         std::ranges::all_of(mlp.parameters, [&](const at::Tensor& parameter) {
           return IsDense<float>(parameter) &&
                  parameter.numel() <=
                      std::min(kMaxLayerWeights, kMaxWeightsPerRow * rows);
         });
}

MlpLayers WithParameters(MlpLayers mlp, at::TensorList parameters) {
  mlp.parameters = parameters.vec();
  return mlp;
}

// The whole network as one node of the autograd graph. Its edges lead to the
// input, then to the parameters.
class MlpBackward final : public torch::autograd::Node {
 public:
  MlpBackward(const variable_list& sources, const MlpLayers& mlp,
              kernels::PackedMlp packed, RowParts parts, at::Tensor saved)
      : Node(torch::autograd::collect_next_edges(sources)),
        form_(WithParameters(mlp, {})),
        packed_(std::move(packed)),
        parts_(parts),
        saved_(std::move(saved)) {
    sources_.reserve(sources.size());
    for (const at::Tensor& source : sources)
      sources_.emplace_back(source, /*is_output=*/false);
  }

  std::string name() const override { return "MlpBackward"; }

  void release_variables() override {
    const std::scoped_lock lock(mutex_);
    for (torch::autograd::SavedVariable& source : sources_) source.reset_data();
    saved_.reset();
  }

 private:
  variable_list apply(variable_list&& gradients) override {
    const std::scoped_lock lock(mutex_);
    if (!gradients.front().defined()) return variable_list(sources_.size());
    // Unpacking throws if a source was changed in place, or the graph has been
    // freed.
    variable_list sources;
    for (const torch::autograd::SavedVariable& source : sources_)
      sources.push_back(source.unpack());
    const bool fused = !at::GradMode::is_enabled() && DispatchIsPlain() &&
                       IsPlainFloat(gradients.front());
    return fused ? InKernels(sources, gradients.front().contiguous())
                 : InAten(sources, gradients.front());
  }

  variable_list InKernels(const variable_list& sources,
                          const at::Tensor& gradient) {
    variable_list results = {task_should_compute_output(0)
                                 ? at::zeros_like(sources[0])
                                 : at::Tensor()};
    for (size_t i = 1; i < sources.size(); ++i)
      results.push_back(at::zeros_like(sources[i]));
    const auto* input = sources[0].const_data_ptr<float>();
    const auto* saved = saved_.const_data_ptr<float>();
    const auto* output_gradient = gradient.const_data_ptr<float>();
    float* input_gradient =
        results[0].defined() ? results[0].data_ptr<float>() : nullptr;
    // Each part sums the parameters' gradients over its own rows.
    std::vector sums(parts_.count(), kernels::PackedMlp::Sums(packed_));
    parts_.Run([&](int64_t part, Rows rows) {
      const int64_t offset = rows.first * packed_.inputs();
      packed_.Backward(
          input + offset, rows.count,
          saved + rows.first * packed_.saved_width(),
          output_gradient + rows.first * packed_.outputs(), &sums[part],
          input_gradient == nullptr ? nullptr : input_gradient + offset);
    });
    const std::vector<kernels::MlpLayer> layers =
        KernelLayers(WithParameters(form_, at::TensorList(results).slice(1)));
    for (const kernels::PackedMlp::Sums& part : sums) part.AddTo(layers);
    return results;
  }

  // For gradients that will be differentiated in turn: runs the network again,
  // op by op.
  variable_list InAten(variable_list sources, const at::Tensor& gradient) {
    const bool create_graph = at::GradMode::is_enabled();
    const at::AutoGradMode enable(true);
    variable_list wanted;
    for (at::Tensor& source : sources) {
      // Stopping at an alias leaves out paths from one source to another, as
      // when an Mlp is applied to its own output. The caller's graph accounts
      // for those.
      source = source.alias();
      if (source.requires_grad()) wanted.push_back(source);
    }
    const at::Tensor output = RunInAten(
        WithParameters(form_, at::TensorList(sources).slice(1)), sources[0]);
    const variable_list found = torch::autograd::grad(
        {output}, wanted, {gradient}, create_graph, create_graph);
    variable_list results(sources.size());
    for (size_t i = 0, next = 0; i < sources.size(); ++i) {
      if (sources[i].requires_grad()) results[i] = found[next++];
    }
    return results;
  }

  MlpLayers form_;
  kernels::PackedMlp packed_;
  RowParts parts_;
  std::vector<torch::autograd::SavedVariable> sources_;  // Guarded by mutex_.
  at::Tensor saved_;  // [rows, saved width]. Guarded by mutex_.
};

// libtorch 2.10 holds nodes by shared_ptr, with a deleter that frees a deep
// graph without recursion. 2.16 holds them by intrusive_ptr.
template <typename Node, typename... Arguments>
auto MakeNode(Arguments&&... arguments) {
  if constexpr (std::derived_from<Node, c10::intrusive_ptr_target>) {
    return c10::make_intrusive<Node>(std::forward<Arguments>(arguments)...);
  } else {
    return std::shared_ptr<Node>(
        new Node(std::forward<Arguments>(arguments)...),
        [](Node* node) { deleteNode(node); });
  }
}

at::Tensor RunInKernels(const MlpLayers& mlp, const at::Tensor& input,
                        int64_t rows) {
  variable_list sources = {input};
  sources.insert(sources.end(), mlp.parameters.begin(), mlp.parameters.end());
  const bool trainable = torch::autograd::compute_requires_grad(sources);
  const std::vector<kernels::MlpLayer> layers = KernelLayers(mlp);
  kernels::PackedMlp packed(layers, KernelActivation(mlp), trainable);

  c10::DimVector shape(input.sizes());
  shape.back() = layers.back().outputs;
  at::Tensor output = at::empty(shape, at::kFloat);
  at::Tensor saved = trainable
                         ? at::empty({rows, packed.saved_width()}, at::kFloat)
                         : at::Tensor();
  const RowParts parts = RowPartsOf(mlp, rows);
  const auto* from = input.const_data_ptr<float>();
  auto* to = output.data_ptr<float>();
  float* kept = trainable ? saved.data_ptr<float>() : nullptr;
  parts.Run([&](int64_t /*part*/, Rows own) {
    packed.Forward(
        from + own.first * packed.inputs(), own.count,
        to + own.first * packed.outputs(),
        trainable ? kept + own.first * packed.saved_width() : nullptr);
  });
  if (trainable) {
    torch::autograd::set_history(
        output, MakeNode<MlpBackward>(sources, mlp, std::move(packed), parts,
                                      std::move(saved)));
  }
  return output;
}

}  // namespace

std::vector<kernels::MlpLayer> KernelLayers(
    const MlpLayers& mlp, float* (*floats)(const at::Tensor&)) {
  const std::vector<at::Tensor>& all = mlp.parameters;
  std::vector<kernels::MlpLayer> layers;
  layers.reserve(all.size());
  for (size_t i = 0; i < all.size(); i += mlp.stride()) {
    const at::Tensor& weight = all[i];
    const bool normed = mlp.layer_norm && mlp.IsActivated(i);
    TORCH_CHECK(weight.dim() == 2 &&
                    std::ranges::all_of(
                        at::TensorList(all).slice(i + 1, normed ? 3 : 1),
                        [&](const at::Tensor& one) {
                          return one.numel() == weight.size(0);
                        }) &&
                    (layers.empty() || layers.back().outputs == weight.size(1)),
                "layer ", layers.size(),
                " of the Mlp no longer fits: its weight is ", weight.sizes(),
                " and its bias ", all[i + 1].sizes());
    layers.push_back({.inputs = weight.size(1),
                      .outputs = weight.size(0),
                      .weight = floats(weight),
                      .bias = floats(all[i + 1]),
                      .norm_weight = normed ? floats(all[i + 2]) : nullptr,
                      .norm_bias = normed ? floats(all[i + 3]) : nullptr});
  }
  return layers;
}

std::vector<kernels::MlpLayer> KernelLayers(const MlpLayers& mlp) {
  return KernelLayers(mlp, [](const at::Tensor& parameter) {
    return parameter.data_ptr<float>();
  });
}

at::Tensor RunMlp(const MlpLayers& mlp, const at::Tensor& input) {
  const int64_t width = mlp.parameters.front().size(-1);
  TORCH_CHECK(input.dim() > 0 && input.size(-1) == width, "the Mlp takes ",
              width, " features in the last dim, but its input has the shape ",
              input.sizes());
  const int64_t rows = input.numel() / width;
  if (IsPlainFloat(input) && KernelsApply(mlp, rows))
    return RunInKernels(mlp, input.contiguous(), rows);
  const at::Tensor members = RunMembers(mlp, input, rows);
  return members.defined() ? members : RunInAten(mlp, input);
}

}  // namespace tandem::internal
