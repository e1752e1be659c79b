#include "tandem/envs/transforms/images.h"

#include <ATen/ops/_upsample_bilinear2d_aa.h>

#include <functional>
#include <optional>
#include <vector>

#include "tandem/envs/transforms/keyed.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

using at::Tensor;

void CheckImage(const Tensor& image) {
  TORCH_CHECK(image.dim() >= 3, "an image needs three dims, but the shape is ",
              image.sizes());
}

Tensor ChannelsFirst(const Tensor& image) {
  CheckImage(image);
  const Tensor moved = image.movedim(-1, -3).contiguous().to(at::kFloat);
  return image.scalar_type() == at::kByte ? moved.div(255) : moved;
}

// `average` mixes the values along `dims`. Rounding must not take the result
// past the least or the greatest of them, which may be bounds.
TransformPtr Averaging(const TransformKeys& keys,
                       const std::vector<int64_t>& dims,
                       const std::function<Tensor(const Tensor&)>& average) {
  const auto value = [=](const Tensor& image) {
    CheckImage(image);
    const Tensor wide =
        image.to(at::promoteTypes(image.scalar_type(), at::kFloat));
    const Tensor mixed =
        average(wide).clamp(wide.amin(dims, true), wide.amax(dims, true));
    return (image.is_floating_point() ? mixed : mixed.round())
        .to(image.scalar_type());
  };
  const auto spec = [=](const Spec& image) {
    TORCH_CHECK(image.shape().size() > 3,
                "an image needs three dims after the batch dim, unlike ",
                image);
    const Tensor model = value(image.Zero());
    return internal::Between(image.low().amin(dims, true).expand_as(model),
                             image.high().amax(dims, true).expand_as(model));
  };
  return internal::MapOutward(internal::OutwardKeys(keys, "pixels"), value,
                              spec);
}

}  // namespace

TransformPtr ToTensorImage(const TransformKeys& keys) {
  return internal::MapOutward(
      internal::OutwardKeys(keys, "pixels"), ChannelsFirst,
      [](const Spec& spec) {
        TORCH_CHECK(spec.shape().size() > 3,
                    "an image needs three dims after the batch dim, unlike ",
                    spec);
        return internal::Mapped(spec, ChannelsFirst);
      });
}

TransformPtr GrayScale(const TransformKeys& keys) {
  return Averaging(keys, {-3}, [](const Tensor& image) {
    TORCH_CHECK(
        image.size(-3) == 3,
        "GrayScale needs 3 channels before height and width, but the shape is ",
        image.sizes(), "; ToTensorImage puts them there");
    const std::vector<Tensor> colours = image.split(1, -3);
    return colours[0].mul(0.299).add(colours[1], 0.587).add(colours[2], 0.114);
  });
}

TransformPtr Resize(int64_t height, int64_t width, const TransformKeys& keys) {
  TORCH_CHECK(height > 0 && width > 0, "cannot resize to ", height, " by ",
              width);
  return Averaging(keys, {-2, -1}, [=](const Tensor& image) {
    const Tensor planes = image.flatten(0, -3).unsqueeze(1);
    const std::vector<int64_t> size = {height, width};
    return at::_upsample_bilinear2d_aa(planes, size, /*align_corners=*/false,
                                       std::nullopt, std::nullopt)
        .reshape(internal::ReplacePrefix(
            size, 0, image.sizes().slice(0, image.dim() - 2)));
  });
}

}  // namespace tandem
