#include "tandem/modules/models/image_encoder.h"

#include <ATen/ops/arange.h>
#include <c10/util/accumulate.h>
#include <torch/nn/init.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numbers>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/plan/lowering.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

constexpr int64_t kMaxChannels = 32;
constexpr int64_t kMinImageSide = 8;
// The least that NatureDqn leaves anything of.
constexpr int64_t kNatureSide = 36;
constexpr double kByteRange = 255;

// Of three dims. A board may have more planes than its side is long.
bool ChannelsAreLast(at::IntArrayRef dims) {
  if (dims[1] == dims[2]) return false;
  return dims[0] == dims[1] || dims[2] < dims[0];
}

ConvNetOptions Completed(ConvNetOptions conv, int64_t side) {
  ConvNetOptions usual = NatureDqn();
  if (conv.residual) {
    usual = {.layers = {{.channels = 16, .stride = 2},
                        {.channels = 32, .stride = 2},
                        {.channels = 32, .stride = 2}},
             .dense = {256}};
  } else if (side < kNatureSide) {
    usual = {.layers = {{.channels = 16, .stride = 2, .padding = 1},
                        {.channels = 32, .stride = 2, .padding = 1}},
             .dense = {128}};
  }
  if (conv.layers.empty()) conv.layers = usual.layers;
  if (conv.dense.empty()) conv.dense = usual.dense;
  return conv;
}

void StartOrthogonal(const ConvNet& network, const ConvNetOptions& conv) {
  for (const auto& named : network->named_parameters()) {
    if (named.value().dim() > 1) {
      // The sums of a residual network would grow with its depth.
      if (!conv.residual || named.value().dim() == 2)
        torch::nn::init::orthogonal_(named.value(), std::numbers::sqrt2);
    } else if (named.key().ends_with(".bias")) {
      torch::nn::init::zeros_(named.value());
    }
  }
}

double DivisorOfImage(const Spec& spec, const ModelOptions& options) {
  const std::vector<double> each = DivisorsOf(spec, options);
  if (!each.empty()) return std::ranges::max(each);
  // Pixels that were only cast.
  return options.scale_by_bounds &&
                 spec.low()
                     .eq(0)
                     .logical_and(spec.high().eq(kByteRange))
                     .all()
                     .item<bool>() &&
                 !spec.is_discrete()
             ? kByteRange
             : 1;
}

class ImageEncoder final : public TensorDictModule {
 public:
  ImageEncoder(const Key& in_key, const Key& out_key, size_t dims,
               ImageForm form, double divisor, const ConvNet& network)
      : TensorDictModule({in_key}, {out_key}),
        dims_(dims),
        form_(std::move(form)),
        divisor_(divisor) {
    AddNetwork("convolution", network.ptr());
    PartsOf(*this).rows_apart = true;
    PartsOf(*this).lower = [](auto&&... /*unused*/) {
      return "its layers run one by one, under autograd";
    };
  }

  std::string name() const override { return "ConvNet"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<ImageEncoder>(*this);
  }

 private:
  void DoForward(TensorDict& data, const Context& /*context*/) override {
    const at::Tensor given = data.Get(in_keys()[0]);
    at::Tensor x =
        (form_.channels_last ? given.movedim(-1, -3) : given)
            .reshape(ReplacePrefix(
                form_.shape, 0, given.sizes().slice(0, given.dim() - dims_)));
    if (form_.categories > 0) {
      x = x.unsqueeze(-3)
              .eq(at::arange(form_.categories, x.device()).view({-1, 1, 1}))
              .flatten(-4, -3);
    }
    // The ConvNet scales bytes by itself.
    if (x.scalar_type() != at::kByte || divisor_ != kByteRange)
      x = divisor_ == 1 ? x.to(at::kFloat) : x.to(at::kFloat).div(divisor_);
    data.Set(out_keys()[0], static_cast<ConvNetImpl&>(network(0)).forward(x));
  }

  size_t dims_;
  ImageForm form_;
  double divisor_;
};

}  // namespace

bool IsCategory(const Spec& spec) {
  return (spec.kind() == Spec::Kind::kCategorical ||
          spec.kind() == Spec::Kind::kMultiCategorical) &&
         spec.dtype() != at::kBool;
}

std::vector<double> DivisorsOf(const Spec& spec, const ModelOptions& options) {
  // A wider bound usually stands for none.
  constexpr double kMaxBound = 65535;
  if (spec.is_discrete() || at::isFloatingType(spec.dtype())) return {};
  if (!options.scale_by_bounds) {
    return std::vector(
        spec.dtype() == at::kByte ? c10::multiply_integers(spec.shape()) : 0,
        kByteRange);
  }
  const at::Tensor bound = spec.low()
                               .to(at::kDouble)
                               .abs()
                               .maximum(spec.high().to(at::kDouble).abs());
  return ToVector<double>(
      bound.masked_fill(bound.gt(kMaxBound).logical_or(bound.eq(0)), 1));
}

std::optional<ImageForm> AsImage(const Spec& spec, const ModelOptions& options,
                                 bool board) {
  const at::IntArrayRef own = spec.shape();
  const bool binary =
      spec.kind() == Spec::Kind::kBinary || spec.dtype() == at::kBool;
  const size_t least_dims =
      board || (spec.dtype() == at::kByte && !spec.is_discrete()) ? 2 : 3;
  if ((spec.is_discrete() && !board && !(binary && options.binary_images)) ||
      own.size() < least_dims || own.size() > 4)
    return std::nullopt;
  const bool last =
      own.size() > 2 && ChannelsAreLast(own.slice(own.size() - 3));
  const at::IntArrayRef sides = own.slice(own.size() - (last ? 3 : 2), 2);
  // A stack of frames is so many more channels.
  const int64_t channels =
      c10::multiply_integers(own) / c10::multiply_integers(sides);
  const int64_t side = std::min(sides[0], sides[1]);
  if (board ? side < 2 : channels > kMaxChannels || side < kMinImageSide)
    return std::nullopt;
  return ImageForm{.shape = {channels, sides[0], sides[1]},
                   .channels_last = last,
                   .categories = IsCategory(spec) ? spec.categories() : 0};
}

Encoded EncodeImage(const Key& in_key, const Spec& spec, const ImageForm& form,
                    const ModelOptions& options, const Key& out_key) {
  constexpr int64_t kMaxPlanes = 4096;
  const ConvNetOptions conv =
      Completed(options.conv, std::min(form.shape[1], form.shape[2]));
  try {
    const int64_t each = std::max<int64_t>(form.categories, 1);
    TORCH_CHECK(each <= kMaxPlanes / form.shape[0], "it would have more than ",
                kMaxPlanes, " channels");
    const ConvNet network({form.shape[0] * each, form.shape[1], form.shape[2]},
                          conv);
    StartOrthogonal(network, conv);
    return {std::make_shared<ImageEncoder>(in_key, out_key, spec.shape().size(),
                                           form, DivisorOfImage(spec, options),
                                           network),
            network->outputs()};
  } catch (const c10::Error& error) {
    throw ArgError(c10::str("model.conv does not fit the observation ", in_key,
                            ": ", error.msg()));
  }
}

}  // namespace tandem::internal
