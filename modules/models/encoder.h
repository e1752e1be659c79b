// What the built-in models make of an environment's observations.

#ifndef TANDEM_MODULES_MODELS_ENCODER_H_
#define TANDEM_MODULES_MODELS_ENCODER_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/modules/module.h"
#include "tandem/specs/env_specs.h"

namespace tandem::internal {

// Chooses observations and a form for each: an image goes through a ConvNet, a
// category is made one-hot, and all else is flattened. Side by side, those are
// the features.
class Encoder {
 public:
  // Reads the option "inputs". Throws ArgError.
  Encoder(const EnvSpecs& specs, const Args& args);

  // Where the features are.
  const Key& key() const { return key_; }
  bool is_one_image() const;

  struct Built {
    // Null if the one observation is a float32 vector as it stands.
    ModulePtr module;
    int64_t features = 0;
  };
  // With new weights on each call.
  Built Build() const;

 private:
  // For one environment.
  std::vector<std::pair<Key, Spec>> inputs_;
  Key key_ = "features";
};

// Whether it is continuous, float32, and has one dim.
bool IsVector(const Spec& spec);

// A Sequential whose tensors are under these names. Null modules are left out.
ModulePtr Named(std::vector<std::pair<std::string, ModulePtr>> parts);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MODELS_ENCODER_H_
