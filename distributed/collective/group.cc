#include "tandem/distributed/collective/group.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <c10/core/DeviceGuard.h>
#include <c10/util/FunctionRef.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/checksum.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/backend.h"
#include "tandem/distributed/collective/texts.h"
#include "tandem/distributed/net/token.h"
#include "tandem/distributed/wire/parcel.h"
#include "tandem/tensordict/core/traverse.h"

namespace tandem {
namespace {

// c10d may notice a death a moment before the monitor can say whose it was.
constexpr double kExplanationSeconds = 1;

at::Tensor Packed(const TensorDict& data, at::Device device) {
  internal::ParcelWriter parcel;
  parcel.Write(data);
  return parcel.ToTensor(device);
}

TensorDict Unpacked(const at::Tensor& bytes) {
  return internal::ParcelReader(bytes).Read();
}

at::Tensor Number(int64_t value, at::Device device) {
  return at::full({1}, value, at::device(device).dtype(at::kLong));
}

at::Tensor RoomFor(const at::Tensor& size) {
  return at::empty({size.item<int64_t>()}, size.options().dtype(at::kByte));
}

}  // namespace

Group::Group() : epoch_(internal::NewToken()) {}

Group::~Group() = default;

absl::StatusOr<std::unique_ptr<Group>> Group::Join(
    const GroupOptions& options) {
  if (options.rank < 0 || options.rank >= options.size ||
      options.size > internal::kMaxGroupSize) {
    return absl::InvalidArgumentError(
        absl::StrCat("there is no rank ", options.rank, " of ", options.size,
                     "; a group has from 1 to ", internal::kMaxGroupSize));
  }
  if (std::isnan(options.timeout_s) || options.timeout_s < 1 ||
      options.timeout_s > 1e7) {
    return absl::InvalidArgumentError(
        "a group's timeout_s must be from 1 to 1e7");
  }
  return internal::Catching([&]() -> absl::StatusOr<std::unique_ptr<Group>> {
    auto group = std::make_unique<Group>();
    group->options_ = options;
    const c10::DeviceGuard guard(group->device());
    group->backend_ = std::make_shared<internal::Backend>(options);
    group->epoch_ = group->backend_->epoch();
    if (options.device.is_cuda()) {
      Group& host = *(group->on_host_ = std::make_unique<Group>());
      host.options_ = options;
      host.options_.device = at::kCPU;
      host.backend_ = group->backend_;
      host.epoch_ = group->epoch_;
    }
    return group;
  });
}

at::Device Group::device() const {
  return options_.device.is_cuda() ? options_.device : at::kCPU;
}

const std::string& internal::EpochOf(const Group& group) {
  return group.epoch_;
}

internal::Monitor* internal::MonitorOf(const Group& group) {
  return group.backend_ == nullptr ? nullptr : &group.backend_->monitor();
}

Group& internal::HostGroupOf(Group& group) {
  return group.on_host_ == nullptr ? group : *group.on_host_;
}

absl::Status internal::WithBackend(Group& group,
                                   c10::function_ref<void(Backend&)> step) {
  return group.Attempt([&] { step(*group.backend_); });
}

absl::Status Group::CheckRank(int rank) const {
  if (rank >= 0 && rank < size()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("there is no rank ", rank, " in a group of ", size()));
}

absl::Status Group::Attempt(c10::function_ref<void()> step) {
  if (ended_.ok()) ended_ = backend_->monitor().failure();
  if (!ended_.ok()) return ended_;
  try {
    const c10::DeviceGuard guard(device());
    const at::NoGradGuard no_grad;
    step();
    return absl::OkStatus();
  } catch (...) {
    ended_ = internal::StatusOfCurrentException();
  }
  backend_->monitor().Await([] { return false; }, kExplanationSeconds);
  if (const absl::Status cause = backend_->monitor().failure(); !cause.ok())
    ended_ = cause;
  Abandon(ended_.message());
  return ended_;
}

absl::Status Group::Send(const TensorDict& data, int to) {
  TANDEM_RETURN_IF_ERROR(CheckRank(to));
  if (to == rank())
    return absl::InvalidArgumentError("a rank cannot send to itself");
  return Attempt([&] {
    const at::Tensor bytes = Packed(data, device());
    backend_->Send(Number(bytes.numel(), device()), to);
    backend_->Send(bytes, to);
  });
}

absl::StatusOr<TensorDict> Group::Receive(int from) {
  TANDEM_RETURN_IF_ERROR(CheckRank(from));
  if (from == rank())
    return absl::InvalidArgumentError("a rank cannot receive from itself");
  TensorDict data;
  TANDEM_RETURN_IF_ERROR(Attempt([&] {
    const at::Tensor size = Number(0, device());
    backend_->Receive(size, from);
    const at::Tensor bytes = RoomFor(size);
    backend_->Receive(bytes, from);
    data = Unpacked(bytes);
  }));
  return data;
}

absl::StatusOr<TensorDict> Group::Broadcast(const TensorDict& data, int root) {
  TANDEM_RETURN_IF_ERROR(CheckRank(root));
  if (backend_ == nullptr) {
    TANDEM_ASSIGN_OR_RETURN(const std::vector<TensorDict> alone,
                            AllGather(data));
    return alone.front();
  }
  TensorDict result;
  TANDEM_RETURN_IF_ERROR(Attempt([&] {
    at::Tensor bytes = rank() == root ? Packed(data, device()) : at::Tensor();
    const at::Tensor size = Number(bytes.numel(), device());
    backend_->Broadcast(size, root);
    if (rank() != root) bytes = RoomFor(size);
    backend_->Broadcast(bytes, root);
    result = Unpacked(bytes);
  }));
  return result;
}

absl::StatusOr<std::vector<TensorDict>> Group::Gather(const TensorDict& data,
                                                      int root) {
  TANDEM_RETURN_IF_ERROR(CheckRank(root));
  return GatherTo(data, root);
}

absl::StatusOr<std::vector<TensorDict>> Group::AllGather(
    const TensorDict& data) {
  return GatherTo(data, std::nullopt);
}

absl::StatusOr<std::vector<TensorDict>> Group::GatherTo(
    const TensorDict& data, std::optional<int> root) {
  std::vector<TensorDict> all;
  if (backend_ == nullptr) {
    return internal::Catching([&]() -> absl::StatusOr<std::vector<TensorDict>> {
      return std::vector{Unpacked(Packed(data, device()))};
    });
  }
  TANDEM_RETURN_IF_ERROR(Attempt([&] {
    at::Tensor bytes = Packed(data, device());
    const at::Tensor size = Number(bytes.numel(), device());
    backend_->AllReduce(size, Reduction::kMax);
    const auto missing = size.item<int64_t>() - bytes.numel();
    if (missing > 0) bytes = at::constant_pad_nd(bytes, {0, missing});
    for (const at::Tensor& part : backend_->Gather(bytes, root))
      all.push_back(Unpacked(part));
  }));
  return all;
}

absl::Status Group::AllReduce(const TensorDict& data, Reduction reduction) {
  if (backend_ == nullptr) return absl::OkStatus();
  bool alike = false;
  TANDEM_RETURN_IF_ERROR(Attempt([&] {
    std::vector<TensorDict::Leaf> leaves = data.Leaves();
    const auto is_stored = [](const at::Tensor& stored,
                              const TensorDict::Leaf& leaf) {
      return stored.is_same(leaf.second);
    };
    TORCH_CHECK(
        std::ranges::equal(internal::StoredTensors(data), leaves, is_stored),
        "a lazy stack cannot be reduced in place; Stack it first");
    std::ranges::sort(leaves, {}, &TensorDict::Leaf::first);
    auto layout = static_cast<uint32_t>(reduction);
    std::map<at::ScalarType, std::vector<at::Tensor>> by_dtype;
    for (const auto& [key, tensor] : leaves) {
      layout = internal::Crc32c(
          c10::str(key, tensor.sizes(), tensor.scalar_type()), layout);
      if (tensor.numel() > 0) by_dtype[tensor.scalar_type()].push_back(tensor);
    }
    // Gloo ends the process if the sizes differ.
    const at::Tensor extremes =
        at::cat({Number(layout, device()), Number(-int64_t{layout}, device())});
    backend_->AllReduce(extremes, Reduction::kMax);
    alike = extremes.sum().item<int64_t>() == 0;
    if (!alike) return;

    for (const auto& [dtype, tensors] : by_dtype) {
      std::vector<at::Tensor> rows;
      for (const at::Tensor& tensor : tensors)
        rows.push_back(tensor.flatten().to(device()));
      // Gloo has no arithmetic for flags.
      const at::Tensor flat =
          at::cat(rows).to(dtype == at::kBool ? at::kInt : dtype);
      backend_->AllReduce(flat, reduction);
      for (int64_t offset = 0; const at::Tensor& tensor : tensors) {
        tensor.copy_(
            flat.narrow(0, offset, tensor.numel()).view(tensor.sizes()));
        offset += tensor.numel();
      }
    }
  }));
  return alike ? absl::OkStatus()
               : absl::InvalidArgumentError(
                     "cannot reduce: the ranks differ in keys, shapes, dtypes "
                     "or the reduction");
}

absl::Status Group::AllReduce(const at::Tensor& tensor, Reduction reduction) {
  if (backend_ == nullptr) return absl::OkStatus();
  return Attempt([&] {
    const at::Tensor flat = tensor.to(device()).contiguous();
    backend_->AllReduce(flat, reduction);
    if (!flat.is_same(tensor)) tensor.copy_(flat);
  });
}

absl::Status Group::Agree(const absl::Status& own) {
  if (backend_ == nullptr) return own;
  if (on_host_ != nullptr) return on_host_->Agree(own);
  const int64_t ranks = size();
  const int64_t mildness =
      own.ok() ? 2 : static_cast<int>(absl::IsCancelled(own));
  const at::Tensor worst = Number(mildness * ranks + rank(), at::kCPU);
  TANDEM_RETURN_IF_ERROR(AllReduce(worst, Reduction::kMin));
  if (worst.item<int64_t>() >= 2 * ranks) return absl::OkStatus();

  const auto source = static_cast<int>(worst.item<int64_t>() % ranks);
  TANDEM_ASSIGN_OR_RETURN(
      const std::string told,
      internal::BroadcastText(
          *this, static_cast<char>(own.code()) + std::string(own.message()),
          source));
  return {static_cast<absl::StatusCode>(told.front()),
          absl::StrCat(source == 0 ? "" : absl::StrCat("rank ", source, ": "),
                       told.substr(1))};
}

absl::Status Group::Leave() {
  if (backend_ == nullptr) return absl::OkStatus();
  TANDEM_RETURN_IF_ERROR(
      Attempt([this] { internal::OrThrow(backend_->Leave()); }));
  ended_ = absl::FailedPreconditionError("this rank has left the group");
  internal::HostGroupOf(*this).ended_ = ended_;
  return absl::OkStatus();
}

void Group::Abandon(std::string_view reason) {
  if (backend_ != nullptr) backend_->monitor().Fail(std::string(reason));
}

}  // namespace tandem
