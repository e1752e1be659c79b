#ifndef TANDEM_BASE_MEMORY_H_
#define TANDEM_BASE_MEMORY_H_

#include <unistd.h>

#include <cstdint>

namespace tandem::internal {

// This machine's, in bytes.
inline int64_t PhysicalMemory() {
  return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

}  // namespace tandem::internal

#endif  // TANDEM_BASE_MEMORY_H_
