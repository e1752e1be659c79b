#ifndef TANDEM_BASE_PROCESS_OPENMP_H_
#define TANDEM_BASE_PROCESS_OPENMP_H_

namespace tandem::internal {

// LLVM's OpenMP runtime keeps a file in /dev/shm, which a killed process leaves
// behind. This starts the runtime, and removes the file. Throws a StatusError
// if there is no room for it, which the runtime would meet with SIGBUS.
void StartOpenMp();

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROCESS_OPENMP_H_
