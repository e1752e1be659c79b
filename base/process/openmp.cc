#include "tandem/base/process/openmp.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"

namespace tandem::internal {

void StartOpenMp() {
  void* start = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
  if (start == nullptr || dlsym(RTLD_DEFAULT, "kmp_set_blocktime") == nullptr)
    return;
  if (struct statvfs shared = {}; statvfs("/dev/shm", &shared) == 0 &&
                                  shared.f_blocks > 0 && shared.f_bavail == 0) {
    throw StatusError(absl::StatusCode::kResourceExhausted,
                      "/dev/shm is full, and libtorch's OpenMP needs a page of "
                      "it; free some, or give the container more");
  }
  reinterpret_cast<int (*)()>(start)();
  shm_unlink(
      absl::StrCat("/__KMP_REGISTERED_LIB_", getpid(), "_", getuid()).c_str());
}

}  // namespace tandem::internal
