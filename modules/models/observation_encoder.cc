#include "tandem/modules/observation_encoder.h"

#include "tandem/modules/models/sides.h"

namespace tandem {

ObservationEncoder MakeObservationEncoder(const EnvSpecs& specs,
                                          const Args& args,
                                          const Key& out_key) {
  if (specs.observation.Has(out_key)) {
    throw ArgError(c10::str(
        "the encoder would write ", out_key,
        ", which is also an observation; give one of them another name"));
  }
  const internal::ModelOptions options(args, "relu", /*improved=*/true);
  const internal::Encoder encoder(specs, args, "inputs", options);
  internal::CheckConvIsUsed(args, options, {&encoder});
  internal::Trunk trunk = internal::MakeTrunk(encoder, options, out_key);
  if (trunk.key != out_key) {
    trunk.parts.emplace_back("copy",
                             internal::Concatenate({trunk.key}, out_key));
  }
  return {internal::Named(trunk.parts), trunk.features};
}

}  // namespace tandem
