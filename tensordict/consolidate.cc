#include "tandem/tensordict/consolidate.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tandem/base/bytes.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/views.h"

namespace tandem {
namespace {

// The tensors that come from one device, and so travel together.
struct DeviceTensors {
  at::Device device;
  std::vector<at::Tensor> tensors;
  std::vector<int64_t> offsets;  // In bytes, from the group's start.
  int64_t bytes = 0;             // Up to the end of the last tensor.
  int64_t start = 0;             // In the buffer.
  size_t taken = 0;              // By the result so far.
};

int64_t Aligned(int64_t offset) {
  return static_cast<int64_t>(internal::AlignUp(offset));
}

DeviceTensors& GroupFor(std::vector<DeviceTensors>& groups, at::Device device) {
  const auto found = std::ranges::find(groups, device, &DeviceTensors::device);
  return found != groups.end()
             ? *found
             : groups.emplace_back(DeviceTensors{.device = device});
}

// The bytes that the tensors lie in, if they do so as if packed.
std::optional<at::Tensor> AlreadyPacked(const DeviceTensors& group) {
  const at::Tensor& first = group.tensors.front();
  const auto* base = static_cast<const char*>(first.const_data_ptr());
  for (size_t i = 0; i < group.tensors.size(); ++i) {
    const at::Tensor& tensor = group.tensors[i];
    if (!tensor.is_contiguous() || tensor.is_conj() || tensor.is_neg() ||
        !tensor.is_alias_of(first) ||
        static_cast<const char*>(tensor.const_data_ptr()) - base !=
            group.offsets[i]) {
      return std::nullopt;
    }
  }
  if (first.storage_offset() != 0) return std::nullopt;
  return first.as_strided({1}, {1}).view(at::kByte).as_strided({group.bytes},
                                                               {1});
}

void Pack(const DeviceTensors& group, const at::Tensor& bytes) {
  for (size_t i = 0; i < group.tensors.size(); ++i) {
    const at::Tensor& tensor = group.tensors[i];
    internal::TensorIn(bytes, group.offsets[i], tensor.sizes(),
                       tensor.scalar_type())
        .copy_(tensor);
  }
}

at::Tensor GatheredBuffer(const std::vector<DeviceTensors>& groups,
                          int64_t size, at::Device device,
                          const ConsolidateOptions& options) {
  if (groups.size() == 1 && internal::IsOn(groups[0].device, device)) {
    const std::optional<at::Tensor> packed = AlreadyPacked(groups[0]);
    if (packed && (!options.pinned || packed->is_pinned())) return *packed;
  }
  at::Tensor buffer = at::empty(
      {size},
      at::dtype(at::kByte).device(device).pinned_memory(options.pinned));
  for (const DeviceTensors& group : groups) {
    const at::Tensor part = buffer.narrow(0, group.start, group.bytes);
    if (group.device == buffer.device()) {
      Pack(group, part);
      continue;
    }
    std::optional<at::Tensor> packed = AlreadyPacked(group);
    if (!packed) {
      Pack(group,
           packed.emplace(at::empty(
               {group.bytes}, at::dtype(at::kByte).device(group.device))));
    }
    part.copy_(*packed, options.non_blocking && !device.is_cpu());
  }
  return buffer;
}

}  // namespace

TensorDict Consolidate(const TensorDict& data,
                       const ConsolidateOptions& options) {
  std::vector<DeviceTensors> groups;
  for (const at::Tensor& tensor : internal::StoredTensors(data)) {
    TORCH_CHECK(tensor.layout() == at::kStrided, "cannot consolidate a ",
                tensor.layout(), " tensor");
    if (tensor.numel() == 0) continue;
    DeviceTensors& group = GroupFor(groups, tensor.device());
    group.tensors.push_back(tensor.detach());
    group.offsets.push_back(Aligned(group.bytes));
    group.bytes = group.offsets.back() + static_cast<int64_t>(tensor.nbytes());
  }
  TORCH_CHECK(options.device || groups.size() <= 1,
              "cannot consolidate tensors on ", groups[0].device, " and ",
              groups[1].device, " without a device to put them on");
  const std::optional<at::Device> wanted =
      options.device ? options.device : data.device();
  const at::Device device =
      wanted.value_or(groups.empty() ? at::kCPU : groups[0].device);

  int64_t size = 0;
  for (DeviceTensors& group : groups) {
    group.start = Aligned(size);
    size = group.start + group.bytes;
  }
  const at::Tensor buffer = GatheredBuffer(groups, size, device, options);
  return internal::MapTensors(
             data,
             [&](const at::Tensor& tensor) {
               if (tensor.numel() == 0) {
                 return at::empty(tensor.sizes(),
                                  tensor.options().device(device));
               }
               DeviceTensors& group = GroupFor(groups, tensor.device());
               return internal::TensorIn(
                   buffer, group.start + group.offsets[group.taken++],
                   tensor.sizes(), tensor.scalar_type());
             },
             options.device)
      .Lock();
}

}  // namespace tandem
