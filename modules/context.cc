#include "tandem/modules/context.h"

#include "tandem/modules/global_generator.h"

namespace tandem {

Rng Context::NewStream() const {
  return rng == nullptr ? internal::SeedFromGlobalGenerator() : rng->Split();
}

}  // namespace tandem
