#include "tandem/distributed/learner/position.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/distributed/wire/packing.h"
#include "tandem/tensordict/encoding/codec.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

// A save without a compressed snapshot has version 1.
constexpr int64_t kFormatVersion = 2;

at::Tensor Outline(const Job& job) {
  return at::tensor(
      {static_cast<int64_t>(job.seed), job.shards, job.envs_per_shard,
       job.unroll_length, LagOf(job), static_cast<int64_t>(job.mode)},
      at::kLong);
}

void LoadShards(const TensorDict& part, IndexRange wanted,
                CollectorState& position) {
  const std::vector<int64_t> unrolls = ToVector<int64_t>(part["unrolls"]);
  const std::vector<int64_t> sizes = ToVector<int64_t>(part["snapshot_bytes"]);
  const at::Tensor bytes = part["snapshots"].cpu().contiguous();
  ByteReader all(BytesOf(bytes));
  for (int64_t shard = part["first_shard"].item<int64_t>(), i = 0;
       i < std::ssize(unrolls); ++i, ++shard) {
    ByteReader own(all.ReadRaw(sizes.at(i)));
    if (!wanted.Has(shard)) continue;
    position.shards.push_back(
        {.unrolls = unrolls[i],
         .snapshot = sizes[i] > 0 ? std::optional(Decode(own)) : std::nullopt});
  }
}

}  // namespace

TensorDict SavePosition(const CollectorState& position, const Job& job) {
  // Encoded, since thousands of shards would make too many files, and files
  // cannot hold every key.
  std::string snapshots;
  std::vector<int64_t> sizes;
  std::vector<int64_t> unrolls;
  int64_t version = 1;
  for (const CollectorState::Shard& shard : position.shards) {
    ByteWriter out;
    if (shard.snapshot) Encode(*shard.snapshot, out);
    if (shard.snapshot && IsCompressedSnapshot(*shard.snapshot))
      version = kFormatVersion;
    snapshots += out.written();
    sizes.push_back(std::ssize(out.written()));
    unrolls.push_back(shard.unrolls);
  }
  TensorDict part(
      {{"format_version", Int64Scalar(version)},
       {"job", Outline(job)},
       {"rounds", Int64Scalar(position.rounds)},
       {"first_shard", Int64Scalar(position.first_shard)},
       {"unrolls", at::tensor(unrolls)},
       {"snapshot_bytes", at::tensor(sizes)},
       {"snapshots",
        at::from_blob(snapshots.data(), {std::ssize(snapshots)}, at::kByte)
            .clone()}},
      {});
  for (size_t i = 0; position.first_shard == 0 && i < position.weights.size();
       ++i) {
    part.Set({"weights", absl::StrCat(i)}, position.weights[i].Clone());
  }
  return part;
}

CollectorState LoadPosition(const std::vector<TensorDict>& parts,
                            const Job& job, IndexRange shards) {
  TORCH_CHECK(!parts.empty(), "there are no parts");
  CollectorState position = {.rounds = parts.front()["rounds"].item<int64_t>(),
                             .first_shard = shards.first};
  int64_t next = 0;
  for (const TensorDict& part : parts) {
    const auto version = part["format_version"].item<int64_t>();
    TORCH_CHECK(version >= 1 && version <= kFormatVersion, "it has version ",
                version, ", and this build reads up to version ",
                kFormatVersion);
    TORCH_CHECK(
        ToVector<int64_t>(part["job"]) == ToVector<int64_t>(Outline(job)),
        "it is of a job with another seed, size or schedule");
    TORCH_CHECK(part["rounds"].item<int64_t>() == position.rounds,
                "the parts are of different rounds");
    TORCH_CHECK(part["first_shard"].item<int64_t>() == next,
                "the part with shard ", next, " is missing or out of order");
    next += part["unrolls"].numel();
    LoadShards(part, shards, position);
  }
  TORCH_CHECK(next == job.shards, "the part with shard ", next, " is missing");
  for (int64_t i = 0; i < std::min(LagOf(job), position.rounds); ++i) {
    position.weights.push_back(
        parts.front().GetNested({"weights", absl::StrCat(i)}).Clone());
  }
  return position;
}

}  // namespace tandem::internal
