#ifndef TANDEM_ENVS_GYM_PYTHON_PROCESS_H_
#define TANDEM_ENVS_GYM_PYTHON_PROCESS_H_

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>

#include "tandem/base/args.h"
#include "tandem/base/process/child_link.h"

namespace tandem::internal {

// A Python that runs the program in worker/, which ships inside this one. Not
// thread-safe.
class PythonProcess {
 public:
  // The options that are for this class, and not for the environment.
  static constexpr const char* kProgramOption = "python";
  static constexpr const char* kTimeoutOption = "worker_timeout_s";

  // `id` names the environment in errors.
  PythonProcess(std::string_view id, const Args& args);

  double timeout_s() const { return timeout_s_; }
  double waited_s() const { return link_->waited_s(); }

  void LimitWaits(double seconds) {
    timeout_s_ = std::min(timeout_s_, seconds);
  }

  // As in ChildLink.
  void Send(std::string_view request) { link_->Send(request, timeout_s_); }
  std::string Receive();
  void HangUp() { link_->HangUp(); }

 private:
  std::string id_;
  double timeout_s_;
  std::unique_ptr<ChildLink> link_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_GYM_PYTHON_PROCESS_H_
