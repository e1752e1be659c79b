#ifndef TANDEM_BASE_PROCESS_HEAP_H_
#define TANDEM_BASE_PROCESS_HEAP_H_

#include <malloc.h>

namespace tandem::internal {

// Has glibc keep up to 128 MiB of freed memory. Every update allocates and
// frees the same few megabytes; by default those go back to the kernel each
// time, and faulting them in again costs a quarter of the throughput. This
// affects the whole process, so only Tandem's own programs call it.
inline void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROCESS_HEAP_H_
