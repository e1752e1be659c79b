#ifndef TANDEM_BASE_PROCESS_IDLE_THREADS_H_
#define TANDEM_BASE_PROCESS_IDLE_THREADS_H_

#include <dlfcn.h>

#include <cstdlib>

namespace tandem::internal {

// LLVM's and Intel's OpenMP have an idle thread spin for 200 ms, which takes a
// core from the actors for most of a round. GNU's gives up sooner by itself.
// This holds for the workers of the calling thread.
inline void LetIdleThreadsSleep() {
  constexpr int kMilliseconds = 1;
  if (std::getenv("KMP_BLOCKTIME") != nullptr) return;
  if (void* set = dlsym(RTLD_DEFAULT, "kmp_set_blocktime"))
    reinterpret_cast<void (*)(int)>(set)(kMilliseconds);
}

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROCESS_IDLE_THREADS_H_
