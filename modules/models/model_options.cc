#include "tandem/modules/models/model_options.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/arg_lists.h"

namespace tandem::internal {
namespace {

constexpr size_t kMaxLayers = 64;

Activation ReadActivation(const Args& args, const char* name,
                          const char* fallback) {
  std::vector<std::string> names;
  for (int i = 0; i <= static_cast<int>(Activation::kGelu); ++i)
    names.emplace_back(NameOf(static_cast<kernels::Activation>(i)));
  return static_cast<Activation>(
      std::ranges::find(names, args.Choose(name, names, fallback)) -
      names.begin());
}

std::vector<ConvLayer> ReadConvLayers(const Args& args, bool residual) {
  constexpr Args::Range kSide = {.min = 1, .max = 64};
  std::vector<ConvLayer> layers;
  for (const Args& layer :
       ListOfSections(args, "conv", "layer",
                      "{channels: 16, kernel: 3, stride: 1}", kMaxLayers)) {
    layers.push_back(
        {.channels =
             layer.Get("channels", int64_t{32}, {.min = 1, .max = 4096}),
         .kernel = layer.Get("kernel", int64_t{3}, kSide),
         .stride = layer.Get("stride", int64_t{residual ? 2 : 1}, kSide),
         .padding = residual ? 0
                             : layer.Get("padding", int64_t{0},
                                         {.min = 0, .max = kSide.max})});
  }
  return layers;
}

ConvNetOptions ReadConv(const Args& args, bool layer_norm) {
  ConvNetOptions conv = {.layer_norm = layer_norm,
                         .residual = args.Get("residual", false)};
  conv.layers = ReadConvLayers(args, conv.residual);
  conv.activation = ReadActivation(args, "conv_activation", "relu");
  if (const int64_t width = args.Get("conv_features", int64_t{0},
                                     {.min = 0, .max = kLayerWidth.max});
      width > 0)
    conv.dense = {width};
  return conv;
}

}  // namespace

ModelOptions::ModelOptions(const Args& args, const char* activation,
                           bool improved)
    : mlp{.activation = ReadActivation(args, "activation", activation),
          .layer_norm = args.Get("layer_norm", false)},
      trunk_hidden(ReadWidths(args, "trunk_hidden", {})),
      conv(ReadConv(args, mlp.layer_norm)),
      binary_images(args.Get("binary_images", improved)),
      scale_by_bounds(args.Get("scale_by_bounds", improved)),
      max_one_hot(
          args.Get("max_one_hot", int64_t{improved ? 256 : 0}, {.min = 0})),
      embedding_size(args.Get("embedding_size", int64_t{32}, kLayerWidth)) {}

double ReadEpsilonSpread(const Args& args, bool recurrent) {
  return args.Get("epsilon_spread", recurrent ? 7.0 : 0.0,
                  {.min = 0, .max = 100});
}

bool HasValue(const Args& args, const std::string& name) {
  return std::ranges::any_of(args.Given(), [&](const Args::Entry& entry) {
    return entry.name == name && (entry.is_list || !entry.items.empty());
  });
}

bool IsGiven(const Args& args, const std::string& name) {
  const bool given = HasValue(args, name);
  if (!given) args.MarkRead({.name = name});
  return given;
}

std::vector<int64_t> ReadWidths(const Args& args, const std::string& name,
                                const std::vector<int64_t>& fallback) {
  std::vector<int64_t> widths = args.GetIntegers(name, fallback, kLayerWidth);
  if (widths.size() > kMaxLayers)
    args.Refuse(name, absl::StrCat("may list at most ", kMaxLayers, " layers"));
  return widths;
}

}  // namespace tandem::internal
