#include "tandem/modules/models/encoder.h"

#include <ATen/ops/arange.h>
#include <c10/util/accumulate.h>
#include <torch/nn/init.h>

#include <algorithm>
#include <numbers>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"
#include "tandem/modules/conv_net.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/models/concatenate.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/specs/spec_ops.h"

namespace tandem::internal {
namespace {

using Input = std::pair<Key, Spec>;

constexpr int64_t kMaxChannels = 32;
constexpr int64_t kMinImageSide = 8;
// The least that NatureDqn leaves anything of.
constexpr int64_t kNatureSide = 36;
constexpr int64_t kMaxFeatures = int64_t{1} << 20;

bool IsCategory(const Spec& spec) {
  return (spec.kind() == Spec::Kind::kCategorical ||
          spec.kind() == Spec::Kind::kMultiCategorical) &&
         spec.dtype() != at::kBool;
}

struct ImageForm {
  // With the channels first.
  std::vector<int64_t> shape;
  bool channels_last = false;
};

// Of three dims. A board may have more planes than its side is long.
bool ChannelsAreLast(at::IntArrayRef dims) {
  if (dims[1] == dims[2]) return false;
  return dims[0] == dims[1] || dims[2] < dims[0];
}

std::optional<ImageForm> AsImage(const Spec& spec) {
  const at::IntArrayRef own = spec.shape();
  const size_t least_dims = spec.dtype() == at::kByte ? 2 : 3;
  if (spec.is_discrete() || own.size() < least_dims || own.size() > 4)
    return std::nullopt;
  const bool last =
      own.size() > 2 && ChannelsAreLast(own.slice(own.size() - 3));
  const at::IntArrayRef sides = own.slice(own.size() - (last ? 3 : 2), 2);
  // A stack of frames is so many more channels.
  const int64_t channels =
      c10::multiply_integers(own) / c10::multiply_integers(sides);
  if (channels > kMaxChannels || std::min(sides[0], sides[1]) < kMinImageSide)
    return std::nullopt;
  return ImageForm{.shape = {channels, sides[0], sides[1]},
                   .channels_last = last};
}

Encoder::Built FromImage(const Input& input, const ImageForm& form,
                         const Key& out_key) {
  const ConvNetOptions small = {
      .layers = {{.channels = 16, .stride = 2, .padding = 1},
                 {.channels = 32, .stride = 2, .padding = 1}},
      .dense = {128}};
  const ConvNet network(form.shape,
                        std::min(form.shape[1], form.shape[2]) >= kNatureSide
                            ? NatureDqn()
                            : small);
  for (const at::Tensor& parameter : network->parameters()) {
    if (parameter.dim() > 1) {
      torch::nn::init::orthogonal_(parameter, std::numbers::sqrt2);
    } else {
      torch::nn::init::zeros_(parameter);
    }
  }
  const auto arrange = [form, dims = input.second.shape().size()](
                           const at::Tensor& x) {
    std::vector<int64_t> shape = x.sizes().slice(0, x.dim() - dims).vec();
    shape.insert(shape.end(), form.shape.begin(), form.shape.end());
    const at::Tensor typed =
        x.scalar_type() == at::kByte ? x : x.to(at::kFloat);
    return (form.channels_last ? typed.movedim(-1, -3) : typed).reshape(shape);
  };
  // Under one key, so that actors do not send each image a second time.
  return {
      .module = Named({{"arrange", Wrap(arrange, {input.first}, {out_key})},
                       {"convolution", Wrap(network, {out_key}, {out_key})}}),
      .features = network->outputs()};
}

Encoder::Built Flattened(const Input& input, const Key& out_key) {
  const Spec& spec = input.second;
  const int64_t categories = IsCategory(spec) ? spec.categories() : 0;
  const int64_t elements = c10::multiply_integers(spec.shape());
  if (std::max<int64_t>(categories, 1) > kMaxFeatures / elements) {
    throw ArgError(c10::str("the observation ", input.first,
                            " would give more than ", kMaxFeatures,
                            " features: ", spec));
  }
  const int64_t features = elements * std::max<int64_t>(categories, 1);
  const auto flatten = [categories, features, dims = std::ssize(spec.shape()),
                        bytes = spec.dtype() == at::kByte &&
                                !spec.is_discrete()](const at::Tensor& x) {
    std::vector<int64_t> shape = x.sizes().slice(0, x.dim() - dims).vec();
    shape.push_back(features);
    const at::Tensor spread =
        categories == 0
            ? x
            : x.unsqueeze(-1).eq(at::arange(categories, x.device()));
    const at::Tensor numbers = spread.to(at::kFloat).reshape(shape);
    return bytes ? numbers.div(255) : numbers;
  };
  return {.module = Wrap(flatten, {input.first}, {out_key}),
          .features = features};
}

}  // namespace

bool IsVector(const Spec& spec) {
  return spec.dtype() == at::kFloat && spec.shape().size() == 1 &&
         !spec.is_discrete();
}

Encoder::Encoder(const EnvSpecs& specs, const Args& args) {
  std::vector<Input> all;
  std::vector<std::string> paths;
  for (const auto& [key, spec] : specs.observation.Leaves()) {
    if (c10::multiply_integers(spec.shape()) == 0) continue;
    all.emplace_back(key, Index(spec, {0}));
    paths.push_back(key.ToString());
  }
  std::vector<std::string> chosen = args.GetTexts("inputs");
  if (chosen.empty()) {
    std::vector<std::string> masks;
    for (const auto& [key, spec] : all) {
      if (!IsBookkeeping(key, specs))
        (IsMask(key, specs) ? masks : chosen).push_back(key.ToString());
    }
    if (chosen.empty()) chosen = masks;
    if (chosen.empty()) {
      args.Refuse("inputs",
                  "must name an observation, and the environment has none to "
                  "take by default");
    }
    std::ranges::sort(chosen);
    args.MarkRead({.name = "inputs", .items = chosen, .is_list = true});
  }
  for (const std::string& path : chosen) {
    const auto found = std::ranges::find(paths, path);
    if (found == paths.end()) {
      args.Refuse("inputs", absl::StrCat("has ", Quoted(path),
                                         ", which is no observation",
                                         Alternatives(path, paths)));
    }
    inputs_.push_back(all[found - paths.begin()]);
  }
  if (inputs_.size() == 1 && IsVector(inputs_[0].second)) {
    key_ = inputs_[0].first;
  } else if (specs.observation.Has(key_)) {
    key_ = "encoded_features";
  }
}

bool Encoder::is_one_image() const {
  return inputs_.size() == 1 && AsImage(inputs_[0].second).has_value();
}

Encoder::Built Encoder::Build() const {
  if (key_ == inputs_[0].first)
    return {.features = inputs_[0].second.shape()[0]};
  const Key part = "last_features";
  std::vector<std::pair<std::string, ModulePtr>> modules;
  int64_t features = 0;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Key& out_key = i == 0 ? key_ : part;
    const std::optional<ImageForm> image = AsImage(inputs_[i].second);
    const Built one = image ? FromImage(inputs_[i], *image, out_key)
                            : Flattened(inputs_[i], out_key);
    features += one.features;
    modules.emplace_back(absl::StrCat(i), one.module);
    if (i == 0) continue;
    modules.emplace_back(absl::StrCat("join_", i),
                         Concatenate(key_, part, key_));
  }
  return {.module = Named(std::move(modules)), .features = features};
}

ModulePtr Named(std::vector<std::pair<std::string, ModulePtr>> parts) {
  std::erase_if(parts, [](const auto& part) { return part.second == nullptr; });
  if (parts.empty()) return nullptr;
  std::vector<ModulePtr> modules;
  modules.reserve(parts.size());
  for (const auto& [name, module] : parts) modules.push_back(module);
  ModulePtr all = Sequential(modules);
  PartsOf(*all).modules = std::move(parts);
  return all;
}

}  // namespace tandem::internal
