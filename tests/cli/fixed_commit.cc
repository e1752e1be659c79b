#include "tandem/cli/version.h"

namespace tandem::internal {

// With the real one, every commit would run all these tests again.
const char* Commit() { return "fixed"; }

}  // namespace tandem::internal
