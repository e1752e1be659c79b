// The options that the built-in models share. docs/config.md describes them.
// Readers throw ArgError.

#ifndef TANDEM_MODULES_MODELS_MODEL_OPTIONS_H_
#define TANDEM_MODULES_MODELS_MODEL_OPTIONS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/modules/conv_net.h"
#include "tandem/modules/mlp.h"

namespace tandem::internal {

inline constexpr Args::Range kLayerWidth = {.min = 1, .max = 16384};

struct ModelOptions {
  // `activation` is its default. Without `improved`, the others are those of
  // release 1.0.0, which a new run replaces.
  ModelOptions(const Args& args, const char* activation, bool improved = false);

  MlpOptions mlp;
  std::vector<int64_t> trunk_hidden;

  // No layers, and no dense ones, mean that they follow from the image.
  ConvNetOptions conv;
  bool binary_images;
  bool scale_by_bounds;
  int64_t max_one_hot;
  int64_t embedding_size;
};

// How epsilon differs between a shard's environments.
double ReadEpsilonSpread(const Args& args, bool recurrent);

// Whether the user gave the option a value, or a list.
bool HasValue(const Args& args, const std::string& name);

// Likewise. One without stays so in a run's config, where it goes on following
// the option that it defaults to.
bool IsGiven(const Args& args, const std::string& name);

// A list of layers' widths.
std::vector<int64_t> ReadWidths(const Args& args, const std::string& name,
                                const std::vector<int64_t>& fallback);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MODELS_MODEL_OPTIONS_H_
