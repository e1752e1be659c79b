#include "tandem/modules/fused/mlp_node.h"

#include <ATen/ops/baddbmm.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "tandem/kernels/layer_norm.h"
#include "tandem/kernels/mlp.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/func/layer.h"
#include "tandem/modules/fused/fused_node.h"
#include "tandem/modules/fused/parallel.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

using Tensors = FusedNode::Tensors;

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
    if (mlp.layer_norm) {
      x = at::layer_norm(x, {x.size(-1)}, all[i + 2], all[i + 3],
                         kernels::kLayerNormEpsilon);
    }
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

// Of the input, if wanted, and then of the parameters.
Tensors MlpGradients(const MlpLayers& form, const kernels::PackedMlp& packed,
                     const RowParts& parts, const Tensors& sources,
                     const at::Tensor& saved, const at::Tensor& gradient,
                     bool of_input) {
  Tensors results = {of_input ? at::zeros_like(sources[0]) : at::Tensor()};
  for (size_t i = 1; i < sources.size(); ++i)
    results.push_back(at::zeros_like(sources[i]));
  const auto* input = sources[0].const_data_ptr<float>();
  const auto* kept = saved.const_data_ptr<float>();
  const auto* output_gradient = gradient.const_data_ptr<float>();
  float* input_gradient = of_input ? results[0].data_ptr<float>() : nullptr;
  // Each part sums the parameters' gradients over its own rows.
  std::vector sums(parts.count(), kernels::PackedMlp::Sums(packed));
  parts.Run([&](int64_t part, Rows rows) {
    const int64_t offset = rows.first * packed.inputs();
    packed.Backward(input + offset, rows.count,
                    kept + rows.first * packed.saved_width(),
                    output_gradient + rows.first * packed.outputs(),
                    &sums[part], of_input ? input_gradient + offset : nullptr);
  });
  const std::vector<kernels::MlpLayer> layers =
      KernelLayers(WithParameters(form, at::TensorList(results).slice(1)));
  for (const kernels::PackedMlp::Sums& part : sums) part.AddTo(layers);
  return results;
}

at::Tensor RunInKernels(const MlpLayers& mlp, const at::Tensor& input,
                        int64_t rows) {
  Tensors sources = {input};
  sources.insert(sources.end(), mlp.parameters.begin(), mlp.parameters.end());
  const bool trainable = NeedsHistory(sources);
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
  if (!trainable) return output;
  const MlpLayers form = WithParameters(mlp, {});
  SetHistory(output,
             {.name = "MlpBackward",
              .sources = std::move(sources),
              .kept = std::move(saved),
              .backward =
                  [form, parts, packed = std::move(packed)](
                      const Tensors& all, const at::Tensor& between,
                      const at::Tensor& gradient, bool of_input) {
                    return MlpGradients(form, packed, parts, all, between,
                                        gradient.contiguous(), of_input);
                  },
              .in_aten =
                  [form](const Tensors& all) {
                    return RunInAten(
                        WithParameters(form, at::TensorList(all).slice(1)),
                        all[0]);
                  }});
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
