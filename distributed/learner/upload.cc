#include "tandem/distributed/learner/upload.h"

#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <memory>

#include "tandem/accelerator/transfer.h"

namespace tandem::internal {

Upload::Upload(const TensorDict& data, at::Device device) : device_(device) {
  const auto is_on_host = [](const TensorDict::Leaf& leaf) {
    return leaf.second.is_cpu();
  };
  if (device.is_cpu() || !std::ranges::all_of(data.Leaves(), is_on_host)) {
    data_ = SentTo(data, device).To(device);
    return;
  }
  const c10::StreamGuard aside(TransferStream(device));
  data_ = SentTo(data, device).To(device);
  copied_ = std::make_shared<c10::Event>(device.type());
  copied_->record(aside.current_stream());
}

TensorDict Upload::Finish() const {
  if (device_.is_cpu()) return data_;
  const c10::impl::VirtualGuardImpl devices(device_.type());
  const c10::Stream stream = devices.getStream(device_);
  if (copied_ != nullptr) copied_->block(stream);
  // Or the memory could go to the next transfer while this stream still reads
  // it.
  for (const auto& [key, leaf] : data_.Leaves())
    devices.recordDataPtrOnStream(leaf.storage().data_ptr(), stream);
  return data_;
}

}  // namespace tandem::internal
