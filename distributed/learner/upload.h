#ifndef TANDEM_DISTRIBUTED_LEARNER_UPLOAD_H_
#define TANDEM_DISTRIBUTED_LEARNER_UPLOAD_H_

#include <memory>

#include "tandem/tensordict/tensordict.h"

namespace c10 {
class Event;
}  // namespace c10

namespace tandem::internal {

// Data on its way to a device. From the CPU to an accelerator it goes as one
// buffer, through pinned memory and on a stream of its own, so the device goes
// on with its other work meanwhile.
class Upload {
 public:
  // Does not wait for the device.
  Upload(const TensorDict& data, at::Device device);

  // Makes the current stream of this thread wait for the data.
  TensorDict Finish() const;

 private:
  TensorDict data_;
  at::Device device_;
  std::shared_ptr<c10::Event> copied_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_UPLOAD_H_
