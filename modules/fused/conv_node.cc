#include "tandem/modules/fused/conv_node.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "tandem/kernels/convolution.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/fused/fused_node.h"
#include "tandem/modules/fused/mlp_layers.h"
#include "tandem/modules/fused/parallel.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

using kernels::PackedConvolution;
using Tensors = FusedNode::Tensors;

constexpr at::MemoryFormat kChannelsLast = at::MemoryFormat::ChannelsLast;

at::Tensor AsNumbers(const at::Tensor& images, const at::Tensor& weight) {
  // Every implementation is fastest so, and keeps the layout. Vmap cannot have
  // it.
  const at::Tensor x =
      DispatchIsPlain() && (IsPlain(images) || images.is_cuda())
          ? images.contiguous(kChannelsLast)
          : images;
  return x.scalar_type() == at::kByte ? x.to(weight.scalar_type()) : x;
}

at::Tensor ConvolveInAten(const Convolution& layer, const at::Tensor& images) {
  at::Tensor x = AsNumbers(images, layer.weight);
  // With the channels last, oneDNN corrupts memory where a stride skips pixels.
  if (x.is_cpu() && layer.stride > layer.weight.size(-1))
    x = x.flatten().view(x.sizes());
  at::Tensor y =
      at::conv2d(x, layer.weight, layer.bias, layer.stride, layer.padding);
  if (layer.relu) return ActivatedOwn(kernels::Activation::kRelu, y);
  return y;
}

bool KernelsServe(const Convolution& layer, const at::Tensor& images) {
  const at::Tensor& weight = layer.weight;
  return KernelsEnabled() && DispatchIsPlain() && IsPlain(images) &&
         images.numel() > 0 &&
         (images.scalar_type() == at::kFloat ||
          images.scalar_type() == at::kByte) &&
         IsDense<float>(weight) && IsDense<float>(layer.bias) &&
         weight.numel() <= kMaxLayerWeights &&
         // ATen has the messages for what does not fit.
         weight.dim() == 4 && weight.size(1) == images.size(1) &&
         weight.size(2) == weight.size(3) &&
         layer.bias.numel() == weight.size(0) &&
         weight.size(2) <=
             std::min(images.size(2), images.size(3)) + 2 * layer.padding;
}

// Bytes stay in planes, and floats have their channels last.
at::MemoryFormat FormatOf(const at::Tensor& images) {
  return images.scalar_type() == at::kByte ? at::MemoryFormat::Contiguous
                                           : kChannelsLast;
}

PackedConvolution::Images PixelsOf(const at::Tensor& images) {
  if (images.scalar_type() == at::kByte)
    return images.const_data_ptr<uint8_t>();
  return images.const_data_ptr<float>();
}

// Calls task(part, first, count) with each thread's images.
template <typename Task>
void ForEachPart(const RowParts& parts, Task task) {
  parts.Run([&](int64_t part, Rows pixels) {
    task(part, pixels.first / pixels.steps, pixels.count / pixels.steps);
  });
}

// Of the images, if wanted, the weight and the bias.
Tensors ConvGradients(const PackedConvolution& packed, const RowParts& parts,
                      const Tensors& sources, const at::Tensor& output,
                      const at::Tensor& gradient, bool of_images) {
  const at::Tensor& images = sources[0];
  const at::Tensor to_images =
      of_images ? at::zeros_like(images, kChannelsLast) : at::Tensor();
  std::vector sums(parts.count(), packed.NewSums());
  const PackedConvolution::Images pixels = PixelsOf(images);
  const PackedConvolution::Gradients shared = {
      .outputs = output.defined() ? output.const_data_ptr<float>() : nullptr,
      .of_outputs = gradient.const_data_ptr<float>(),
      .of_images = of_images ? to_images.data_ptr<float>() : nullptr};
  ForEachPart(parts, [&](int64_t part, int64_t first, int64_t count) {
    PackedConvolution::Gradients own = shared;
    own.of_parameters = &sums[part];
    packed.Backward(pixels, first, count, own);
  });
  const at::Tensor to_weight = at::zeros_like(sources[1], FormatOf(images));
  const at::Tensor to_bias = at::zeros_like(sources[2]);
  for (const kernels::PackedDense::Sums& part : sums)
    part.AddTo(to_weight.data_ptr<float>(), to_bias.data_ptr<float>());
  return {to_images, to_weight.contiguous(), to_bias};
}

// The images are padded, and laid out in their format.
at::Tensor ConvolveInKernels(const Convolution& layer,
                             const at::Tensor& images) {
  const bool planar = FormatOf(images) != kChannelsLast;
  const PackedConvolution::Shape shape = {.planes = planar ? images.size(1) : 1,
                                          .height = images.size(2),
                                          .width = images.size(3),
                                          .depth = planar ? 1 : images.size(1),
                                          .filters = layer.weight.size(0),
                                          .kernel = layer.weight.size(2),
                                          .stride = layer.stride};
  const at::Tensor filters = layer.weight.detach().contiguous(FormatOf(images));
  PackedConvolution packed(shape, filters.const_data_ptr<float>(),
                           layer.bias.const_data_ptr<float>(), layer.relu,
                           NeedsHistory({images}));

  at::Tensor output =
      at::empty({images.size(0), shape.filters, shape.lines(), shape.line()},
                at::kFloat, kChannelsLast);
  const int64_t each = shape.lines() * shape.line();
  const RowParts parts({.count = images.size(0) * each, .steps = each},
                       filters.numel(), ComputeThreads());
  const PackedConvolution::Images pixels = PixelsOf(images);
  auto* to = output.data_ptr<float>();
  ForEachPart(parts, [&](int64_t /*part*/, int64_t first, int64_t count) {
    packed.Forward(pixels, first, count, to);
  });

  Tensors sources = {images, layer.weight, layer.bias};
  if (!NeedsHistory(sources)) return output;
  SetHistory(output, {.name = "FusedConvolutionBackward",
                      .sources = std::move(sources),
                      .kept = layer.relu ? output.detach() : at::Tensor(),
                      .backward =
                          [parts, packed = std::move(packed)](
                              const Tensors& all, const at::Tensor& kept,
                              const at::Tensor& gradient, bool of_images) {
                            return ConvGradients(
                                packed, parts, all, kept,
                                gradient.contiguous(kChannelsLast), of_images);
                          },
                      .in_aten =
                          [stride = layer.stride,
                           relu = layer.relu](const Tensors& all) {
                            return ConvolveInAten({.weight = all[1],
                                                   .bias = all[2],
                                                   .stride = stride,
                                                   .relu = relu},
                                                  all[0]);
                          }});
  return output;
}

}  // namespace

at::Tensor Convolve(const Convolution& layer, const at::Tensor& images) {
  if (!KernelsServe(layer, images)) return ConvolveInAten(layer, images);
  // A row of a patch must fill a vector, for bytes to be read where they lie.
  constexpr int64_t kMinByteRun = 8;
  at::Tensor x = layer.weight.size(2) < kMinByteRun
                     ? AsNumbers(images, layer.weight)
                     : images;
  if (const int64_t side = layer.padding; side > 0)
    x = at::constant_pad_nd(x, {side, side, side, side});
  return ConvolveInKernels(layer, x.contiguous(FormatOf(x)));
}

}  // namespace tandem::internal
