// Spares the many short runs that the tests start two costs. The
// tests that run //cli:tandem, and the sanitizers, still have a whole exit.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

// A sync guards against a loss of power. Files outlive a killed process without
// it.
extern "C" int fsync(int /*fd*/) { return 0; }

// The sanitizers report at the exit.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
namespace {

// libtorch's static destructors take a third of a short run. Handlers run in
// reverse order, so this one comes after the program's own, and before those.
[[gnu::constructor(101)]] void SkipDestructorsOfLibraries() {
  on_exit(
      [](int status, void* /*unused*/) {
        std::fflush(nullptr);
        std::_Exit(status);
      },
      nullptr);
}

}  // namespace
#endif
