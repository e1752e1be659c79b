#ifndef TANDEM_TESTS_SUPPORT_OPERATOR_COUNT_H_
#define TANDEM_TESTS_SUPPORT_OPERATOR_COUNT_H_

#include <ATen/record_function.h>

#include <cstdint>
#include <memory>

namespace tandem::test {

// Counts this thread's calls of libtorch's operators while it lives. There may
// be one at a time.
class OperatorCount {
 public:
  OperatorCount()
      : handle_(
            at::addThreadLocalCallback(at::RecordFunctionCallback(OnCall))) {}
  OperatorCount(const OperatorCount&) = delete;
  OperatorCount& operator=(const OperatorCount&) = delete;
  ~OperatorCount() { at::removeCallback(handle_); }

  int64_t count() const { return Total() - start_; }

 private:
  static int64_t& Total() {
    thread_local int64_t total = 0;
    return total;
  }
  static std::unique_ptr<at::ObserverContext> OnCall(
      const at::RecordFunction& /*call*/) {
    ++Total();
    return nullptr;
  }

  int64_t start_ = Total();
  at::CallbackHandle handle_;
};

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_OPERATOR_COUNT_H_
