#include "tandem/distributed/learner/upload.h"

#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <memory>
#include <unordered_map>

#include "tandem/tensordict/consolidate.h"

namespace tandem::internal {

namespace {

// Always the same, since the allocator keeps memory for each stream.
c10::Stream UploadStream(at::Device device) {
  thread_local std::unordered_map<at::Device, c10::Stream> streams;
  if (!streams.contains(device)) {
    streams.emplace(device, c10::impl::VirtualGuardImpl(device.type())
                                .getStreamFromGlobalPool(device));
  }
  return streams.at(device);
}

}  // namespace

Upload::Upload(const TensorDict& data, at::Device device) : device_(device) {
  const auto is_on_host = [](const TensorDict::Leaf& leaf) {
    return leaf.second.is_cpu();
  };
  if (device.is_cpu() || !std::ranges::all_of(data.Leaves(), is_on_host)) {
    data_ = data.To(device);
    return;
  }
  const c10::StreamGuard aside(UploadStream(device));
  // libtorch keeps pinned memory from being used again until the copy from it
  // is done.
  data_ = Consolidate(Consolidate(data, {.pinned = true}),
                      {.device = device, .non_blocking = true});
  copied_ = std::make_shared<c10::Event>(device.type());
  copied_->record(aside.current_stream());
}

TensorDict Upload::Finish() const {
  if (copied_ == nullptr) return data_;
  const c10::impl::VirtualGuardImpl devices(device_.type());
  const c10::Stream stream = devices.getStream(device_);
  copied_->block(stream);
  // Or the memory could go to the next upload while this stream still reads it.
  for (const auto& [key, leaf] : data_.Leaves())
    devices.recordDataPtrOnStream(leaf.storage().data_ptr(), stream);
  return data_;
}

}  // namespace tandem::internal
