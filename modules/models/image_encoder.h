#ifndef TANDEM_MODULES_MODELS_IMAGE_ENCODER_H_
#define TANDEM_MODULES_MODELS_IMAGE_ENCODER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "tandem/modules/conv_net.h"
#include "tandem/modules/models/model_options.h"
#include "tandem/modules/module.h"
#include "tandem/specs/spec.h"

namespace tandem::internal {

// How an observation is seen as an image.
struct ImageForm {
  // With the channels first.
  std::vector<int64_t> shape;
  bool channels_last = false;
  // If not 0, each channel becomes so many planes, one for each category.
  int64_t categories = 0;
};

// For one environment's spec. With `board`, the sides may be as short as 2, and
// the values of any kind.
std::optional<ImageForm> AsImage(const Spec& spec, const ModelOptions& options,
                                 bool board);

// A module and the width of the vector that it writes.
struct Encoded {
  ModulePtr module;
  int64_t features = 0;
};

// Its ConvNet is under "convolution". Throws ArgError if that does not fit.
Encoded EncodeImage(const Key& in_key, const Spec& spec, const ImageForm& form,
                    const ModelOptions& options, const Key& out_key);

bool IsCategory(const Spec& spec);

// What each element is divided by: its greatest magnitude, for small integers.
// Empty if nothing is.
std::vector<double> DivisorsOf(const Spec& spec, const ModelOptions& options);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MODELS_IMAGE_ENCODER_H_
