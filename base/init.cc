#include "tandem/base/init.h"

#include "tandem/base/worker_process.h"

namespace tandem {

void Init(int argc, char** argv) {
  internal::BecomeWorkerIfSpawned(argc, argv);
}

}  // namespace tandem
