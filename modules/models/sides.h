#ifndef TANDEM_MODULES_MODELS_SIDES_H_
#define TANDEM_MODULES_MODELS_SIDES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/modules/models/encoder.h"
#include "tandem/modules/models/layers.h"
#include "tandem/modules/models/model_options.h"
#include "tandem/specs/env_specs.h"

namespace tandem::internal {

struct Trunk {
  // There may be none, and `key` is then the observation's.
  NamedParts parts;
  Key key;
  int64_t features;
};

// The encoder and any dense layers, with new weights on each call.
Trunk MakeTrunk(const Encoder& encoder, const ModelOptions& options,
                const Key& key);

// The actor or the critic of a built-in model: what it reads, and its sizes.
class Side {
 public:
  // Reads "inputs" and "hidden", for which the default is two layers of
  // `width`. With a `section`, its own take their place. Throws ArgError.
  Side(const EnvSpecs& specs, const Args& args, const ModelOptions& options,
       int64_t width, const std::string& section = "");

  const Encoder& encoder() const { return encoder_; }

  // Under another key, if this one is an observation.
  Trunk MakeTrunk(const Key& key) const;

  // The MLP at its end.
  ModulePtr MakeHead(const Key& in_key, int64_t inputs, const Key& out_key,
                     int64_t outputs,
                     std::optional<double> gain = std::nullopt) const;

 private:
  const EnvSpecs& specs_;
  ModelOptions options_;
  Encoder encoder_;
  std::vector<int64_t> hidden_;
};

// Throws ArgError if a ConvNet is asked for, and none of these has an image.
void CheckConvIsUsed(const Args& args, const ModelOptions& options,
                     std::initializer_list<const Encoder*> encoders);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MODELS_SIDES_H_
