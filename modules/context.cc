#include "tandem/modules/context.h"

#include "tandem/modules/core/global_generator.h"

namespace tandem {

Rng Context::NewStream() const {
  return rng == nullptr ? internal::SeedFromGlobalGenerator() : rng->Split();
}

RowStreams Context::NewRowStreams() const {
  return {worker_streams.rows == nullptr ? NewStream()
                                         : worker_streams.rows->Split(),
          first_row};
}

}  // namespace tandem
