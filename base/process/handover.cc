#include "tandem/base/process/handover.h"

#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <string_view>

#include "tandem/base/files/file.h"

namespace tandem::internal {

Handover::Handover(std::string_view bytes)
    : descriptor_(memfd_create("tandem-handover", MFD_CLOEXEC)) {
  if (descriptor_ < 0) FailWithErrno("make", "a file for a child process");
  if (write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes))
    return;
  close(descriptor_);
  FailWithErrno("write", "a file for a child process");
}

Handover::~Handover() { close(descriptor_); }

std::string Handover::Take(const std::string& argument) {
  const File file = File::Open("/proc/self/fd/" + argument);
  close(std::stoi(argument));
  return file.Read(0, file.size());
}

}  // namespace tandem::internal
