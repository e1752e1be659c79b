#include "tandem/tensordict/codec.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/util/safe_numerics.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "tandem/tensordict/layout.h"

namespace tandem::internal {
namespace {

constexpr std::string_view kMagic = "TDCT";
constexpr uint16_t kVersion = 1;
constexpr int kMaxLevels = 32;
constexpr size_t kMaxDims = 64;
constexpr size_t kMaxEntries = 16384;

// A dtype's code is its position here, whatever libtorch numbers it. Only
// append.
constexpr std::array kDtypes = {
    at::kBool,   at::kByte,   at::kChar,         at::kShort,
    at::kInt,    at::kLong,   at::kHalf,         at::kBFloat16,
    at::kFloat,  at::kDouble, at::kComplexFloat, at::kComplexDouble,
    at::kUInt16, at::kUInt32, at::kUInt64};
constexpr uint8_t kNestedCode = 255;

void CheckLimit(size_t count, size_t limit, const char* what) {
  TORCH_CHECK(count <= limit, "an encoded TensorDict may have at most ", limit,
              " ", what, ", not ", count);
}

void WriteShape(at::IntArrayRef shape, ByteWriter& out) {
  CheckLimit(shape.size(), kMaxDims, "dims");
  out.Write(static_cast<uint8_t>(shape.size()));
  for (const int64_t size : shape) out.Write(size);
}

c10::DimVector ReadShape(ByteReader& in) {
  c10::DimVector shape(in.Read<uint8_t>());
  CheckLimit(shape.size(), kMaxDims, "dims");
  for (int64_t& size : shape) {
    size = in.Read<int64_t>();
    TORCH_CHECK(size >= 0, "a dim has the size ", size);
  }
  return shape;
}

void WriteTensor(const Key& key, const at::Tensor& tensor, ByteWriter& out) {
  const auto* dtype = std::ranges::find(kDtypes, tensor.scalar_type());
  TORCH_CHECK(dtype != kDtypes.end() && tensor.layout() == at::kStrided,
              "cannot encode ", key, ": it is a ", tensor.layout(),
              " tensor of ", DtypeName(tensor.scalar_type()));
  out.Write(static_cast<uint8_t>(dtype - kDtypes.begin()));
  WriteShape(tensor.sizes(), out);
  out.Align();
  if (tensor.numel() == 0) return;
  at::from_blob(out.Extend(tensor.nbytes()), tensor.sizes(), *dtype)
      .copy_(tensor.detach());
}

at::Tensor ReadTensor(const Key& key, uint8_t code, ByteReader& in) {
  TORCH_CHECK(code < kDtypes.size(), key, " has the unknown dtype code ",
              int{code});
  const at::ScalarType dtype = kDtypes[code];
  const c10::DimVector shape = ReadShape(in);
  uint64_t size = c10::elementSize(dtype);
  for (const int64_t dim : shape) {
    TORCH_CHECK(!c10::mul_overflows(size, static_cast<uint64_t>(dim), &size),
                key, " has the impossible shape ", at::IntArrayRef(shape));
  }
  in.Align();
  const std::string_view bytes = in.ReadRaw(size);
  TORCH_CHECK(
      dtype != at::kBool ||
          std::ranges::all_of(bytes, [](char c) { return c == 0 || c == 1; }),
      key, " holds a bool that is neither 0 nor 1");
  at::Tensor tensor = at::empty(shape, dtype);
  if (size > 0) std::memcpy(tensor.data_ptr(), bytes.data(), size);
  return tensor;
}

void WriteLevel(const TensorDict& data, int level, ByteWriter& out) {
  CheckLimit(level, kMaxLevels, "levels");
  CheckLimit(data.entries().size(), kMaxEntries, "entries in a level");
  WriteShape(data.batch_size(), out);
  out.Write<uint8_t>(data.device().has_value() ? 1 : 0);
  out.Write(static_cast<uint32_t>(data.entries().size()));
  for (const auto& [name, value] : data.entries()) {
    out.WriteString(name);
    if (const at::Tensor* tensor = value.tensor()) {
      WriteTensor(name, *tensor, out);
    } else {
      out.Write(kNestedCode);
      WriteLevel(*value.nested(), level + 1, out);
    }
  }
}

TensorDict ReadLevel(int level, ByteReader& in) {
  CheckLimit(level, kMaxLevels, "levels");
  const c10::DimVector batch_size = ReadShape(in);
  TensorDict data(batch_size, in.ReadBool()
                                  ? std::optional<at::Device>(at::kCPU)
                                  : std::nullopt);
  const auto count = in.Read<uint32_t>();
  CheckLimit(count, kMaxEntries, "entries in a level");
  for (uint32_t i = 0; i < count; ++i) {
    const Key key = in.ReadString();
    const auto code = in.Read<uint8_t>();
    if (code == kNestedCode) {
      data.Set(key, ReadLevel(level + 1, in));
    } else {
      data.Set(key, ReadTensor(key, code, in));
    }
    TORCH_CHECK(data.entries().size() == i + 1, "the key ", key,
                " appears twice");
  }
  return data;
}

}  // namespace

void Encode(const TensorDict& data, ByteWriter& out) {
  constexpr size_t kRoomForNames = 4096;
  out.Reserve(DataBytes(data) + kRoomForNames);
  out.WriteRaw(kMagic);
  out.Write(kVersion);
  WriteLevel(data, 1, out);
}

TensorDict Decode(ByteReader& in) {
  TORCH_CHECK(in.ReadRaw(kMagic.size()) == kMagic,
              "these bytes are no encoded TensorDict");
  const auto version = in.Read<uint16_t>();
  TORCH_CHECK(version == kVersion, "the TensorDict is encoded in version ",
              version, ", and this build reads version ", kVersion);
  return ReadLevel(1, in);
}

int64_t DataBytes(const TensorDict& data) {
  int64_t bytes = 0;
  for (const auto& [name, value] : data.entries()) {
    const at::Tensor* tensor = value.tensor();
    bytes += tensor == nullptr ? DataBytes(*value.nested())
                               : tensor->numel() * tensor->element_size();
  }
  return bytes;
}

}  // namespace tandem::internal
