#include "tandem/modules/context.h"

#include "tandem/modules/global_generator.h"

namespace tandem {

Rng Context::NewStream() const {
  return rng == nullptr ? internal::SeedFromGlobalGenerator() : rng->Split();
}

RowStreams Context::NewRowStreams() const {
  return {rows_rng == nullptr ? NewStream() : rows_rng->Split(), first_row};
}

}  // namespace tandem
