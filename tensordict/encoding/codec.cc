#include "tandem/tensordict/encoding/codec.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/encoding/stored_form.h"

namespace tandem::internal {
namespace {

constexpr std::string_view kMagic = "TDCT";
constexpr uint16_t kVersion = 1;

// After the dtypes' codes.
constexpr uint8_t kNonTensorCode = 254;
constexpr uint8_t kNestedCode = 255;

enum LevelFlag : uint8_t { kHasDevice = 1, kHasNames = 2, kIsLazy = 4 };

void WriteShape(at::IntArrayRef shape, ByteWriter& out) {
  StoredBytes(shape, at::kByte);
  out.Write(static_cast<uint8_t>(shape.size()));
  for (const int64_t size : shape) out.Write(size);
}

c10::DimVector ReadShape(ByteReader& in) {
  c10::DimVector shape(in.Read<uint8_t>());
  CheckLimit(shape.size(), kMaxDims, "dims");
  for (int64_t& size : shape) size = in.Read<int64_t>();
  StoredBytes(shape, at::kByte);
  return shape;
}

void WriteElements(const at::Tensor& tensor, ByteWriter& out) {
  out.Align();
  if (tensor.numel() == 0) return;
  at::from_blob(out.Extend(tensor.nbytes()), tensor.sizes(),
                tensor.scalar_type())
      .copy_(tensor.detach());
}

at::Tensor ReadElements(at::IntArrayRef shape, at::ScalarType dtype,
                        ByteReader& in) {
  in.Align();
  const std::string_view bytes = in.ReadRaw(StoredBytes(shape, dtype));
  at::Tensor tensor = at::empty(shape, dtype);
  std::ranges::copy(bytes, static_cast<char*>(tensor.data_ptr()));
  CheckBools(tensor);
  return tensor;
}

void WriteNonTensor(const NonTensor& values, ByteWriter& out) {
  const auto& [texts, picks] = NonTensorAccess::CodeOf(values);
  WriteShape(values.shape(), out);
  out.Write<uint64_t>(texts->size());
  for (const std::string& text : *texts) out.WriteString(text);
  if (texts->size() > 1) WriteElements(picks, out);
}

NonTensor ReadNonTensor(ByteReader& in) {
  const c10::DimVector shape = ReadShape(in);
  std::vector<std::string> texts;
  for (auto count = in.Read<uint64_t>(); count > 0; --count)
    texts.emplace_back(in.ReadString());
  return texts.size() == 1
             ? SpreadOver(NonTensor::FromJson(texts[0]), shape)
             : FromTexts(texts, ReadElements(shape, at::kLong, in));
}

void WriteLevel(const TensorDict& data, size_t depth, ByteWriter& out,
                TensorTaker take) {
  const Level& level = Level::Of(data);
  const size_t count = level.entries.size() + level.members.size();
  CheckLimit(depth, kMaxLevels, "levels");
  CheckLimit(count, kMaxEntries, "entries in a level");
  WriteShape(level.batch_size, out);
  out.Write<uint8_t>((level.device ? kHasDevice : 0) |
                     (level.names.empty() ? 0 : kHasNames) |
                     (data.is_lazy() ? kIsLazy : 0));
  for (const std::string& name : level.names) out.WriteString(name);
  if (data.is_lazy()) out.Write(static_cast<uint8_t>(level.stack_dim));
  out.Write(static_cast<uint32_t>(count));
  for (const TensorDict& member : level.members)
    WriteLevel(member, depth + 1, out, take);
  for (const auto& [name, value] : level.entries) {
    out.WriteString(name);
    if (const at::Tensor* tensor = value.tensor()) {
      out.Write(StoredDtypeOf(name, *tensor));
      WriteShape(tensor->sizes(), out);
      take(*tensor);
    } else if (value.non_tensor() != nullptr) {
      out.Write(kNonTensorCode);
      WriteNonTensor(*value.non_tensor(), out);
    } else {
      out.Write(kNestedCode);
      WriteLevel(*value.nested(), depth + 1, out, take);
    }
  }
}

TensorDict ReadLevel(size_t depth, ByteReader& in, at::Device device,
                     TensorGiver give);

TensorDict::Value ReadValue(const Key& key, size_t depth, ByteReader& in,
                            at::Device device, TensorGiver give) {
  const auto code = in.Read<uint8_t>();
  if (code == kNestedCode) return ReadLevel(depth + 1, in, device, give);
  if (code == kNonTensorCode) return ReadNonTensor(in);
  TORCH_CHECK(code < kStoredDtypes.size(), key, " has the unknown dtype code ",
              int{code});
  const c10::DimVector shape = ReadShape(in);
  return give(shape, kStoredDtypes[code]);
}

TensorDict ReadLevel(size_t depth, ByteReader& in, at::Device device,
                     TensorGiver give) {
  CheckLimit(depth, kMaxLevels, "levels");
  const c10::DimVector batch_size = ReadShape(in);
  const auto flags = in.Read<uint8_t>();
  TORCH_CHECK(flags <= (kHasDevice | kHasNames | kIsLazy),
              "a level has the unknown flags ", int{flags});
  std::vector<std::string> names((flags & kHasNames) == 0 ? 0
                                                          : batch_size.size());
  for (std::string& name : names) name = in.ReadString();
  const int64_t stack_dim = (flags & kIsLazy) == 0 ? 0 : in.Read<uint8_t>();
  const auto count = in.Read<uint32_t>();
  CheckLimit(count, kMaxEntries, "entries in a level");

  TensorDict data(batch_size, (flags & kHasDevice) == 0
                                  ? std::nullopt
                                  : std::optional(device));
  if ((flags & kIsLazy) != 0) {
    std::vector<TensorDict> members;
    while (members.size() < count)
      members.push_back(ReadLevel(depth + 1, in, device, give));
    data = LazyStack(std::move(members), stack_dim);
    TORCH_CHECK(data.batch_size() == at::IntArrayRef(batch_size),
                "a lazy stack's members do not make up its batch size ",
                at::IntArrayRef(batch_size));
  }
  Level::Of(data).SetNames(std::move(names));
  for (uint32_t i = 0; i < count && !data.is_lazy(); ++i) {
    const Key key = in.ReadString();
    TORCH_CHECK(!data.Contains(key), "the key ", key, " appears twice");
    Level::Of(data).Append({nullptr, key.names()},
                           ReadValue(key, depth, in, device, give));
  }
  return data;
}

}  // namespace

void Encode(const TensorDict& data, ByteWriter& out) {
  constexpr size_t kRoomForNames = 4096;
  out.Reserve(DataBytes(data) + kRoomForNames);
  EncodeApart(data, out,
              [&](const at::Tensor& tensor) { WriteElements(tensor, out); });
}

void EncodeApart(const TensorDict& data, ByteWriter& out, TensorTaker take) {
  out.WriteRaw(kMagic);
  out.Write(kVersion);
  WriteLevel(data, 1, out, take);
}

TensorDict Decode(ByteReader& in) {
  return DecodeApart(in, at::kCPU,
                     [&](at::IntArrayRef shape, at::ScalarType dtype) {
                       return ReadElements(shape, dtype, in);
                     });
}

TensorDict DecodeApart(ByteReader& in, at::Device device, TensorGiver give) {
  TORCH_CHECK(in.ReadRaw(kMagic.size()) == kMagic,
              "these bytes are no encoded TensorDict");
  const auto version = in.Read<uint16_t>();
  TORCH_CHECK(version == kVersion, "the TensorDict is encoded in version ",
              version, ", and this build reads version ", kVersion);
  return ReadLevel(1, in, device, give);
}

int64_t DataBytes(const TensorDict& data) {
  int64_t bytes = 0;
  for (const at::Tensor& tensor : StoredTensors(data))
    bytes += tensor.numel() * tensor.element_size();
  return bytes;
}

}  // namespace tandem::internal
