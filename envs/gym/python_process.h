#ifndef TANDEM_ENVS_GYM_PYTHON_PROCESS_H_
#define TANDEM_ENVS_GYM_PYTHON_PROCESS_H_

#include <memory>
#include <string>
#include <string_view>

#include "tandem/base/args.h"
#include "tandem/base/child_link.h"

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

  // Throws as ChildLink::Receive does.
  std::string Ask(std::string_view request);

 private:
  std::string id_;
  double timeout_s_;
  std::unique_ptr<ChildLink> link_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_GYM_PYTHON_PROCESS_H_
