// The first part of the built-in models, for a model of your own:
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
  // Writes a float32 vector of so many features.
  ModulePtr module;
  int64_t features = 0;
};

// Turns any observations into one vector: images by a ConvNet, categories
// one-hot or embedded, and all else flattened. For the arguments of a
// ModelFactory; it reads the options of a trunk, such as "inputs", "conv" and
// "trunk_hidden". docs/models.md has them. Each call makes new weights. Throws
// ArgError.
ObservationEncoder MakeObservationEncoder(const EnvSpecs& specs,
                                          const Args& args,
                                          const Key& out_key = "features");

}  // namespace tandem

#endif  // TANDEM_MODULES_OBSERVATION_ENCODER_H_
