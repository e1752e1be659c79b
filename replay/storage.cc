#include "tandem/replay/storage.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <unordered_map>
#include <vector>

#include "tandem/accelerator/transfer.h"
#include "tandem/base/status.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

// With that many rows, and no memory of their own.
TensorDict Stretched(const TensorDict& rows, int64_t count) {
  return rows.Apply(
      [&](const at::Tensor& leaf) {
        return at::empty({}, leaf.options())
            .expand(ReplacePrefix(leaf.sizes(), 1, {count}));
      },
      {count});
}

void CheckOnlyTensors(const TensorDict& rows) {
  TORCH_CHECK(
      AllKeys(rows).size() == rows.Leaves().size(),
      "a replay buffer keeps only tensors that all rows have; Select those");
}

void WriteChunks(ChunkPool& pool, const at::Tensor& rows,
                 const at::Tensor& numbers) {
  const at::Tensor plain = PlainCopyOrSelf(rows);
  for (const auto* chunk = static_cast<const char*>(plain.const_data_ptr());
       int32_t& number :
       std::span(numbers.data_ptr<int32_t>(), numbers.numel())) {
    pool.Replace(number, chunk);
    chunk += pool.cut().bytes;
  }
}

}  // namespace

Storage::Storage(const TensorDict& example, int64_t capacity,
                 const std::filesystem::path& folder) {
  CheckOnlyTensors(example);
  layout_ = Stretched(example, capacity);
  if (!folder.empty()) {
    rows_ = OrThrow(CreateMapped(layout_, folder));
    return;
  }
  rows_ = layout_.ShallowCopy();
  for (const Chunking& cut : ChunkingsOf(layout_)) {
    const auto [key, next] = cut.keys();
    if (!layout_[key].is_cpu() || !layout_[next].is_cpu()) continue;
    pools_.emplace_back(cut);
    for (const Key& each : cut.keys())
      rows_.Set(each, at::empty(cut.NumbersShape(layout_[each]), at::kInt));
  }
  for (const auto& [key, leaf] : layout_.Leaves()) {
    if (rows_[key].is_same(leaf))
      rows_.Set(key, at::empty(leaf.sizes(), leaf.options()));
  }
}

size_t Storage::ChunkBytes() const {
  size_t bytes = 0;
  for (const ChunkPool& pool : pools_) bytes += pool.bytes();
  return bytes;
}

void Storage::Check(const TensorDict& rows) const {
  if (RowsPlainlyMatch(rows, layout_)) return;
  CheckOnlyTensors(rows);
  CheckSameLayout(Stretched(rows, layout_.batch_size()[0]), layout_,
                  "these rows are unlike the replay buffer's first");
}

void Storage::ClearNumbersUpTo(int64_t end) {
  if (end <= cleared_) return;
  for (const ChunkPool& pool : pools_) {
    for (const Key& key : pool.cut().keys())
      rows_[key].slice(0, cleared_, end).fill_(-1);
  }
  cleared_ = end;
}

void Storage::Write(const Ring& ring, int64_t first, const TensorDict& rows) {
  const at::NoGradGuard no_grad;
  ClearNumbersUpTo(std::min(first + rows.batch_size()[0], ring.capacity));
  for (const auto& [key, leaf] : rows.Leaves()) {
    const at::Tensor all = rows_.Get(key);
    const auto pool = std::ranges::find_if(pools_, [&](const ChunkPool& each) {
      return std::ranges::count(each.cut().keys(), key) > 0;
    });
    ring.ForEachRun(
        first, leaf.size(0), [&](int64_t before, int64_t slot, int64_t count) {
          if (pool != pools_.end()) {
            WriteChunks(*pool, leaf.narrow(0, before, count),
                        all.narrow(0, slot, count));
          } else if (all.is_cpu() && count == leaf.size(0) &&
                     SuitsCopyOut(leaf)) {
            CopyOut(leaf, static_cast<char*>(all.data_ptr()) +
                              slot * (leaf.nbytes() / count));
          } else {
            all.narrow(0, slot, count).copy_(leaf.narrow(0, before, count));
          }
        });
  }
}

TensorDict Storage::Read(const Ring& ring, int64_t first, int64_t count) const {
  return WithChunks(ReadNumbers(ring, first, count));
}

Folded Storage::ReadFolded(const Ring& ring, int64_t first,
                           int64_t count) const {
  Folded folded = {.rows = ReadNumbers(ring, first, count)};
  for (const ChunkPool& pool : pools_) {
    std::unordered_map<int32_t, int32_t> renumbered;
    std::vector<int32_t> used;
    for (const Key& key : pool.cut().keys()) {
      const at::Tensor numbers = folded.rows[key];
      for (int32_t& number :
           std::span(numbers.data_ptr<int32_t>(), numbers.numel())) {
        const auto [entry, added] = renumbered.try_emplace(number, used.size());
        if (added) used.push_back(number);
        number = entry->second;
      }
    }
    folded.chunks.Set(pool.cut().key, pool.Join(at::tensor(used, at::kInt)));
  }
  return folded;
}

TensorDict Storage::WithChunks(TensorDict rows) const {
  for (const ChunkPool& pool : pools_) {
    for (const Key& key : pool.cut().keys())
      rows.Set(key, pool.Join(rows[key]));
  }
  return rows;
}

TensorDict Storage::ReadNumbers(const Ring& ring, int64_t first,
                                int64_t count) const {
  return rows_.Apply(
      [&](const at::Tensor& all) {
        std::vector<at::Tensor> runs;
        ring.ForEachRun(first, count,
                        [&](int64_t /*before*/, int64_t slot, int64_t rows) {
                          runs.push_back(all.narrow(0, slot, rows));
                        });
        return at::cat(runs);
      },
      {count});
}

TensorDict Storage::Gather(const std::vector<int64_t>& slots) const {
  at::Tensor index;
  return WithChunks(rows_.Apply(
      [&](const at::Tensor& leaf) {
        if (leaf.is_cpu()) return DirectRows(leaf, slots);
        index =
            SentTo(index.defined() ? index : at::tensor(slots), leaf.device());
        return leaf.index_select(0, index);
      },
      {std::ssize(slots)}));
}

TensorDict Storage::Gather(const at::Tensor& slots) const {
  if (slots.is_cpu()) return Gather(ToVector<int64_t>(slots));
  return rows_.Apply(
      [&](const at::Tensor& leaf) { return leaf.index_select(0, slots); },
      slots.sizes());
}

}  // namespace tandem::internal
