#include "tandem/base/interpreter.h"

#include <mutex>
#include <optional>
#include <utility>

namespace tandem::internal {
namespace {

struct GuardedHost {
  std::mutex mutex;
  std::optional<Interpreter> host;  // Guarded by mutex.
};

GuardedHost& TheHost() {
  static auto* const guarded = new GuardedHost;
  return *guarded;
}

}  // namespace

void SetInterpreter(Interpreter host) {
  const std::scoped_lock lock(TheHost().mutex);
  TheHost().host = std::move(host);
}

std::optional<Interpreter> CurrentInterpreter() {
  const std::scoped_lock lock(TheHost().mutex);
  return TheHost().host;
}

}  // namespace tandem::internal
