#include "tandem/accelerator/transfer.h"

#include <ATen/ops/empty.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "tandem/accelerator/staging.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

// The structure of `data`, without a device, around the leaves from `next` on.
TensorDict WithLeaves(const TensorDict& data, const TensorDict::Leaf*& next) {
  TensorDict result(data.batch_size());
  for (const auto& [name, value] : data.Entries()) {
    if (value.tensor() != nullptr) {
      result.Set(name, (next++)->second);
    } else if (value.nested() != nullptr) {
      result.Set(name, WithLeaves(*value.nested(), next));
    } else {
      result.Set(name, value);
    }
  }
  return result;
}

// The leaves of a container, with those that are not on `device` apart.
struct SortedLeaves {
  SortedLeaves(const TensorDict& data, at::Device device)
      : source(data), all(data.Leaves()) {
    for (size_t i = 0; i < all.size(); ++i) {
      if (IsOn(all[i].second.device(), device)) continue;
      places.push_back(i);
      elsewhere.push_back(all[i].second.detach());
    }
  }

  TensorDict With(const std::vector<at::Tensor>& moved) {
    for (size_t i = 0; i < moved.size(); ++i) all[places[i]].second = moved[i];
    const TensorDict::Leaf* next = all.data();
    return WithLeaves(source, next);
  }

  TensorDict source;
  std::vector<TensorDict::Leaf> all;
  std::vector<size_t> places;
  std::vector<at::Tensor> elsewhere;
};

}  // namespace

at::Tensor SentTo(const at::Tensor& tensor, at::Device device) {
  if (!tensor.is_cpu() || device.is_cpu() || device.is_meta() ||
      tensor.numel() == 0)
    return tensor.to(device);
  return at::empty(tensor.sizes(), tensor.options().pinned_memory(true))
      .copy_(tensor)
      .to(device, tensor.scalar_type(), /*non_blocking=*/true);
}

TensorDict SentTo(const TensorDict& data, at::Device device) {
  SortedLeaves leaves(data, device);
  if (leaves.elsewhere.empty()) return data;
  if (device.is_cpu()) return Download(data).Finish();
  if (!std::ranges::all_of(leaves.elsewhere, &at::Tensor::is_cpu))
    return data.To(device);
  const Staging staging(leaves.elsewhere, device);
  staging.Upload(leaves.elsewhere);
  return leaves.With(staging.tensors());
}

// Always the same, since the allocator keeps memory for each stream.
c10::Stream TransferStream(at::Device device) {
  thread_local std::unordered_map<at::Device, c10::Stream> streams;
  if (!streams.contains(device)) {
    streams.emplace(device, c10::impl::VirtualGuardImpl(device.type())
                                .getStreamFromGlobalPool(device));
  }
  return streams.at(device);
}

void AwaitDevice(at::Device device) {
  if (device.is_cpu()) return;
  c10::impl::VirtualGuardImpl(device.type()).getStream(device).synchronize();
}

Download::Download(const TensorDict& data) {
  SortedLeaves leaves(data, at::kCPU);
  if (leaves.elsewhere.empty()) {
    data_ = data;
    return;
  }
  const at::Device device = leaves.elsewhere.front().device();
  const Staging staging(leaves.elsewhere, device);
  for (size_t i = 0; i < leaves.elsewhere.size(); ++i)
    staging.tensors()[i].copy_(leaves.elsewhere[i]);
  data_ = leaves.With(
      staging.ViewsOf(PinnedBytes(staging.bytes().sizes())
                          .copy_(staging.bytes(), /*non_blocking=*/true)));
  copied_.emplace(device.type())
      .record(c10::impl::VirtualGuardImpl(device.type()).getStream(device));
}

TensorDict Download::Finish() const {
  if (copied_ && !copied_->query()) copied_->synchronize();
  return data_;
}

}  // namespace tandem::internal
