#include "tandem/modules/models/sides.h"

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include "tandem/modules/mlp.h"
#include "tandem/modules/wrap.h"

namespace tandem::internal {
namespace {

Encoder EncoderFor(const EnvSpecs& specs, const Args& args,
                   const ModelOptions& options, const std::string& section) {
  // It is checked and recorded even if no side takes it.
  Encoder common(specs, args, "inputs", options);
  const std::string name = section + ".inputs";
  if (section.empty() || !IsGiven(args, name)) return common;
  return {specs, args, name, options};
}

}  // namespace

Side::Side(const EnvSpecs& specs, const Args& args, const ModelOptions& options,
           int64_t width, const std::string& section)
    : specs_(specs),
      options_(options),
      encoder_(EncoderFor(specs, args, options, section)) {
  // A ConvNet ends with a dense layer of its own.
  const auto usual = [width](const Encoder& encoder) {
    return encoder.is_one_image() ? std::vector<int64_t>()
                                  : std::vector{width, width};
  };
  hidden_ = ReadWidths(args, "hidden",
                       usual(Encoder(specs, args, "inputs", options)));
  if (section.empty()) return;
  const std::string name = section + ".hidden";
  const bool defaults_differ =
      !HasValue(args, "hidden") && hidden_ != usual(encoder_);
  if (defaults_differ || IsGiven(args, name))
    hidden_ = ReadWidths(args, name, usual(encoder_));
}

Trunk MakeTrunk(const Encoder& encoder, const ModelOptions& options,
                const Key& key) {
  const Encoder::Built built = encoder.Build(key);
  Trunk trunk = {{{"encoder", built.module}}, built.key, built.features};
  if (options.trunk_hidden.empty()) return trunk;
  std::vector<int64_t> hidden = options.trunk_hidden;
  hidden.pop_back();
  MlpOptions mlp = options.mlp;
  mlp.orthogonal_gain = std::numbers::sqrt2;
  mlp.activate_output = true;
  trunk.features = options.trunk_hidden.back();
  trunk.key = key;
  trunk.parts.emplace_back(
      "dense", Wrap(Mlp(built.features, hidden, trunk.features, mlp),
                    {built.key}, {key}));
  return trunk;
}

Trunk Side::MakeTrunk(const Key& key) const {
  return internal::MakeTrunk(
      encoder_, options_,
      specs_.observation.Has(key) ? Key("encoded_" + key.ToString()) : key);
}

ModulePtr Side::MakeHead(const Key& in_key, int64_t inputs, const Key& out_key,
                         int64_t outputs, std::optional<double> gain) const {
  MlpOptions mlp = options_.mlp;
  mlp.orthogonal_gain = gain;
  return Wrap(Mlp(inputs, hidden_, outputs, mlp), {in_key}, {out_key});
}

void CheckConvIsUsed(const Args& args, const ModelOptions& options,
                     std::initializer_list<const Encoder*> encoders) {
  if ((options.conv.layers.empty() && !options.conv.residual) ||
      std::ranges::any_of(encoders, &Encoder::has_image)) {
    return;
  }
  args.Refuse(options.conv.residual ? "residual" : "conv.0.channels",
              "asks for a ConvNet, but no input is an image, or a board of two "
              "to four dims");
}

}  // namespace tandem::internal
