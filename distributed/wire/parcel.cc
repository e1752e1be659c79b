#include "tandem/distributed/wire/parcel.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/tensordict/encoding/codec.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/layout/plain_tensor.h"
#include "tandem/tensordict/layout/views.h"

namespace tandem::internal {
namespace {

constexpr std::array<char, kAlignment> kPadding{};

}  // namespace

void ParcelWriter::Write(const TensorDict& data) {
  EncodeApart(data, fields_, [this](const at::Tensor& tensor) {
    if (tensor.numel() > 0) tensors_.push_back(tensor.detach());
  });
}

std::string ParcelWriter::Front() const {
  ByteWriter front;
  front.WriteString(fields_.written());
  return std::move(front).Finish();
}

FramePtr ParcelWriter::ToFrame(uint16_t type) const {
  const auto owner =
      std::make_shared<std::pair<std::string, std::vector<at::Tensor>>>();
  owner->first = Front();
  std::vector<std::string_view> parts = {owner->first};
  for (const at::Tensor& tensor : tensors_) {
    const size_t last = parts.back().size();
    if (AlignUp(last) > last)
      parts.emplace_back(kPadding.data(), AlignUp(last) - last);
    parts.push_back(BytesOf(owner->second.emplace_back(
        tensor.cpu().resolve_conj().resolve_neg().contiguous())));
  }
  return Seal(type, std::move(parts), owner);
}

at::Tensor ParcelWriter::ToTensor(at::Device device) const {
  std::string front = Front();
  size_t size = front.size();
  std::vector<int64_t> offsets;
  for (const at::Tensor& tensor : tensors_)
    size = offsets.emplace_back(AlignUp(size)) + tensor.nbytes();
  // Cleared, so that the padding gives nothing away.
  at::Tensor bytes = at::zeros({static_cast<int64_t>(size)},
                               at::device(device).dtype(at::kByte));
  bytes.narrow(0, 0, std::ssize(front))
      .copy_(at::from_blob(front.data(), {std::ssize(front)}, at::kByte));
  for (size_t i = 0; i < tensors_.size(); ++i) {
    TensorIn(bytes, offsets[i], tensors_[i].sizes(), tensors_[i].scalar_type())
        .copy_(tensors_[i]);
  }
  return bytes;
}

ParcelReader::ParcelReader(at::Tensor bytes) : bytes_(std::move(bytes)) {
  const at::Tensor length = Take(sizeof(int64_t)).cpu();
  own_fields_ = Take(ByteReader(BytesOf(length)).Read<int64_t>()).cpu();
  fields_ = ByteReader(BytesOf(own_fields_));
}

ParcelReader::ParcelReader(const Frame& frame)
    : ParcelReader(at::from_blob(
          frame.memory.get(), {static_cast<int64_t>(frame.size)},
          [memory = frame.memory](void* /*data*/) {}, at::dtype(at::kByte))) {}

TensorDict ParcelReader::Read() {
  return DecodeApart(fields_, bytes_.device(),
                     [this](at::IntArrayRef shape, at::ScalarType dtype) {
                       const int64_t size = StoredBytes(shape, dtype);
                       if (size == 0)
                         return at::empty(shape, bytes_.options().dtype(dtype));
                       offset_ = static_cast<int64_t>(AlignUp(offset_));
                       at::Tensor tensor =
                           TensorIn(Take(size), 0, shape, dtype);
                       if (tensor.is_cpu()) CheckBools(tensor);
                       return tensor;
                     });
}

void ParcelReader::ExpectEnd() const {
  fields_.ExpectEnd();
  TORCH_CHECK(offset_ == bytes_.numel(), bytes_.numel() - offset_,
              " stray bytes follow the end");
}

at::Tensor ParcelReader::Take(int64_t size) {
  TORCH_CHECK(size >= 0 && size <= bytes_.numel() - offset_,
              "cut short: ", size, " bytes are needed at offset ", offset_,
              " of ", bytes_.numel());
  offset_ += size;
  return bytes_.narrow(0, offset_ - size, size);
}

}  // namespace tandem::internal
