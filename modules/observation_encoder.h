// The observation encoder of the built-in models, for use in your own:
//
//   const ObservationEncoder encoder = MakeObservationEncoder(specs, args);
//   ModulePtr head = Wrap(Mlp(encoder.features, {64}, 2), {"features"}, {"y"});
//   ModulePtr network = Sequential({encoder.module, head});

#ifndef TANDEM_MODULES_OBSERVATION_ENCODER_H_
#define TANDEM_MODULES_OBSERVATION_ENCODER_H_

#include <cstdint>

#include "tandem/base/args.h"
#include "tandem/modules/module.h"
#include "tandem/specs/env_specs.h"

namespace tandem {

struct ObservationEncoder {
  // Writes a float32 vector of size `features`.
  ModulePtr module;
  int64_t features = 0;
};

// Encodes any observations as one vector: images by a ConvNet, categories
// one-hot or embedded, and everything else flattened. Pass it the arguments of
// a ModelFactory. It reads options such as "inputs", "conv" and "trunk_hidden",
// which docs/models.md describes. Each call creates new weights. Throws
// ArgError.
ObservationEncoder MakeObservationEncoder(const EnvSpecs& specs,
                                          const Args& args,
                                          const Key& out_key = "features");

}  // namespace tandem

#endif  // TANDEM_MODULES_OBSERVATION_ENCODER_H_
