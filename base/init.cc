#include "tandem/base/init.h"

#include <fcntl.h>
#include <unistd.h>

#include "tandem/base/process/worker_process.h"

namespace tandem {
namespace {

// Or the next file or socket would take the number of a stream that the caller
// has closed, and get what is printed. Writing to these still fails.
void OccupyClosedStreams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

}  // namespace

void Init(int argc, char** argv) {
  OccupyClosedStreams();
  internal::BecomeWorkerIfSpawned(argc, argv);
}

}  // namespace tandem
