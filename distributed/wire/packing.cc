#include "tandem/distributed/wire/packing.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/distributed/net/frame.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/encoding/codec.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/layout/plain_tensor.h"
#include "zstd.h"

namespace tandem::internal {
namespace {

// Less is not worth compressing.
constexpr size_t kLeastBytes = size_t{1} << 14;
// The only entry of a compressed snapshot.
constexpr const char* kCompressed = "zstd";

// Undefined unless it at least halves them, without which compressing takes
// longer than sending.
at::Tensor Halved(const void* bytes, size_t size) {
  constexpr int kFastest = 1;
  const at::Tensor scratch =
      at::empty(static_cast<int64_t>(size / 2), at::kByte);
  const size_t used = ZSTD_compress(scratch.data_ptr(), scratch.nbytes(), bytes,
                                    size, kFastest);
  return ZSTD_isError(used) != 0
             ? at::Tensor()
             : scratch.narrow(0, 0, static_cast<int64_t>(used));
}

at::Tensor CompressedIfItPays(const at::Tensor& chunks) {
  if (chunks.nbytes() < kLeastBytes ||
      !Halved(chunks.const_data_ptr(), kLeastBytes).defined())
    return chunks;
  const at::Tensor compressed =
      Halved(chunks.const_data_ptr(), chunks.nbytes());
  return compressed.defined() ? compressed : chunks;
}

at::Tensor Expanded(const at::Tensor& compressed, const Chunking& cut,
                    size_t most_bytes) {
  TORCH_CHECK(compressed.scalar_type() == at::kByte, "the chunks of ", cut.key,
              " are not bytes");
  // An error is a huge number.
  const uint64_t size = ZSTD_getFrameContentSize(compressed.const_data_ptr(),
                                                 compressed.nbytes());
  TORCH_CHECK(size <= most_bytes && size % cut.bytes == 0, "the chunks of ",
              cut.key, " do not expand to whole chunks within ", most_bytes,
              " bytes");
  std::vector<int64_t> shape = cut.shape;
  shape.insert(shape.begin(), static_cast<int64_t>(size / cut.bytes));
  at::Tensor chunks = at::empty(shape, cut.dtype);
  TORCH_CHECK(
      ZSTD_decompress(chunks.data_ptr(), size, compressed.const_data_ptr(),
                      compressed.nbytes()) == size,
      "the chunks of ", cut.key, " are damaged");
  CheckBools(chunks);
  return chunks;
}

}  // namespace

Folded Pack(const TensorDict& data) {
  const Folded folded = Fold(data);
  return {folded.rows, folded.chunks.Apply(CompressedIfItPays)};
}

TensorDict Unpack(const Folded& packed, const TensorDict& layout) {
  constexpr const char* kUnfit = "its unroll does not fit the job";
  const std::vector<Chunking> cuts = ChunkingsOf(layout);
  TensorDict expected = layout.ShallowCopy();
  for (const Chunking& cut : cuts) {
    for (const Key& key : cut.keys()) {
      expected.Set(
          key, at::empty({}, at::kInt).expand(cut.NumbersShape(layout[key])));
    }
  }
  CheckSameLayout(packed.rows, expected, kUnfit);

  Folded folded = {.rows = packed.rows};
  for (const Chunking& cut : cuts) {
    at::Tensor chunks = packed.chunks[cut.key].contiguous();
    if (chunks.dim() == 1)
      chunks = Expanded(chunks, cut, 2 * layout[cut.key].nbytes());
    TORCH_CHECK(chunks.dim() > 1 && chunks.sizes().slice(1).equals(cut.shape) &&
                    chunks.scalar_type() == cut.dtype,
                kUnfit, ": the chunks of ", cut.key,
                " have another shape or dtype");
    folded.chunks.Set(cut.key, chunks);
  }
  return Unfold(folded);
}

TensorDict PackSnapshot(const TensorDict& snapshot) {
  if (std::cmp_less(DataBytes(snapshot), kLeastBytes)) return snapshot;
  ByteWriter out;
  Encode(snapshot, out);
  const std::string_view bytes = out.written();
  const at::Tensor compressed = Halved(bytes.data(), bytes.size());
  return compressed.defined() && bytes.size() <= kMaxPayload
             ? TensorDict().Set(kCompressed, compressed)
             : snapshot;
}

bool IsCompressedSnapshot(const TensorDict& packed) {
  return packed.Contains(kCompressed);
}

TensorDict UnpackSnapshot(const TensorDict& packed) {
  if (!IsCompressedSnapshot(packed)) return packed;
  const at::Tensor bytes =
      Expanded(packed[kCompressed].contiguous(),
               {"a snapshot", {}, at::kByte, 1}, kMaxPayload);
  ByteReader in(BytesOf(bytes));
  return Decode(in);
}

}  // namespace tandem::internal
