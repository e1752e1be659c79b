#ifndef TANDEM_BASE_PROCESS_HANDOVER_H_
#define TANDEM_BASE_PROCESS_HANDOVER_H_

#include <string>
#include <string_view>

namespace tandem::internal {

// Bytes for a child process that must not appear on its command line, which
// every user can read: a file in memory, without a name. Failures are
// StatusErrors.
class Handover {
 public:
  explicit Handover(std::string_view bytes);
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover();

  // For WorkerProcess::Spawn, any number of times.
  int descriptor() const { return descriptor_; }

  // In the child, with the argument that Spawn added.
  static std::string Take(const std::string& argument);

 private:
  int descriptor_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROCESS_HANDOVER_H_
