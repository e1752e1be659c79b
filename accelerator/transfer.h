// Copies between the host and a device, with as few waits as can be.

#ifndef TANDEM_ACCELERATOR_TRANSFER_H_
#define TANDEM_ACCELERATOR_TRANSFER_H_

#include <c10/core/Event.h>

#include <optional>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// As tensor.to(device), but it does not wait if that is from the host.
at::Tensor SentTo(const at::Tensor& tensor, at::Device device);

// Likewise, in one copy. Tensors that are there already are shared.
TensorDict SentTo(const TensorDict& data, at::Device device);

// This thread's stream for transfers that go on beside the device's other work.
c10::Stream TransferStream(at::Device device);

// Blocks until the device's current stream is idle. Throws if it has failed.
void AwaitDevice(at::Device device);

// Data on its way to the host, in one copy.
class Download {
 public:
  // Does not wait. What is not on the host must be on one device.
  explicit Download(const TensorDict& data);

  // In a container without a device. Waits unless something else already has.
  TensorDict Finish() const;

 private:
  TensorDict data_;
  std::optional<c10::Event> copied_;
};

// A copy on the host that shares nothing with `data`, and has no gradients.
inline TensorDict HostCopy(const TensorDict& data) {
  return data.Apply([](const at::Tensor& leaf) { return leaf.detach(); })
      .To(at::kCPU)
      .Clone();
}

}  // namespace tandem::internal

#endif  // TANDEM_ACCELERATOR_TRANSFER_H_
