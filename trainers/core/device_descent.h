#ifndef TANDEM_TRAINERS_CORE_DEVICE_DESCENT_H_
#define TANDEM_TRAINERS_CORE_DEVICE_DESCENT_H_

#include <map>
#include <string>
#include <vector>

#include "tandem/accelerator/captured_step.h"
#include "tandem/objectives/adam.h"
#include "tandem/trainers/learners.h"

namespace tandem::internal {

// An Optimizer's part on a device: the captured step of Adam, and the sums of
// the metrics, which stay there until they are taken.
class DeviceDescent {
 public:
  explicit DeviceDescent(at::Device device);

  // Adds `share` times the gradient's norm and each scalar term to their sums.
  // `adam` must have the same tensors each time.
  void Step(Adam& adam, double learning_rate, const TensorDict& terms,
            double share);

  // With one wait.
  Metrics TakeSums();

 private:
  at::Device device_;
  Adam* adam_ = nullptr;  // That of the current step.
  CapturedStep step_;
  // A float64 vector for each list of names that steps have had.
  std::map<std::vector<std::string>, at::Tensor> sums_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CORE_DEVICE_DESCENT_H_
