#include "tandem/replay/storage.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/memory.h"
#include "tandem/base/status.h"
#include "tandem/tensordict/direct_copy.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/layout.h"
#include "tandem/tensordict/same_layout.h"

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

void CheckFitsMemory(const TensorDict& example, int64_t capacity) {
  double bytes = 0;
  for (const auto& [key, leaf] : example.Leaves()) {
    if (leaf.is_cpu()) {
      bytes +=
          static_cast<double>(c10::multiply_integers(leaf.sizes().slice(1)) *
                              leaf.element_size()) *
          static_cast<double>(capacity);
    }
  }
  if (bytes <= static_cast<double>(PhysicalMemory())) return;
  throw ArgError(absl::StrCat(
      "a replay buffer of ", capacity, " rows would take ",
      static_cast<int64_t>(bytes / (1 << 20)), " MiB, and this machine has ",
      PhysicalMemory() >> 20, "; make it smaller, or give it a folder"));
}

}  // namespace

Storage::Storage(const TensorDict& example, int64_t capacity,
                 const std::filesystem::path& folder) {
  if (folder.empty()) {
    CheckFitsMemory(example, capacity);
    rows_ = example.Apply(
        [&](const at::Tensor& leaf) {
          return at::empty(ReplacePrefix(leaf.sizes(), 1, {capacity}),
                           leaf.options());
        },
        {capacity});
  } else {
    rows_ = OrThrow(CreateMapped(Stretched(example, capacity), folder));
  }
}

bool Storage::PlainlyFits(const TensorDict& rows) const {
  return RowsPlainlyMatch(rows, rows_);
}

void Storage::Check(const TensorDict& rows) const {
  if (PlainlyFits(rows)) return;
  CheckSameLayout(Stretched(rows, rows_.batch_size()[0]), rows_,
                  "these rows are unlike the replay buffer's first");
}

void Storage::Write(const Ring& ring, int64_t first, const TensorDict& rows) {
  const at::NoGradGuard no_grad;
  for (const auto& [key, leaf] : rows.Leaves()) {
    const at::Tensor all = rows_.Get(key);
    ring.ForEachRun(
        first, leaf.size(0), [&](int64_t before, int64_t slot, int64_t count) {
          if (all.is_cpu() && count == leaf.size(0) && SuitsCopyOut(leaf)) {
            CopyOut(leaf, static_cast<char*>(all.data_ptr()) +
                              slot * (leaf.nbytes() / count));
          } else {
            all.narrow(0, slot, count).copy_(leaf.narrow(0, before, count));
          }
        });
  }
}

TensorDict Storage::Read(const Ring& ring, int64_t first, int64_t count) const {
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
  return rows_.Apply(
      [&](const at::Tensor& leaf) {
        if (leaf.is_cpu()) return DirectRows(leaf, slots);
        index = (index.defined() ? index : at::tensor(slots)).to(leaf.device());
        return leaf.index_select(0, index);
      },
      {std::ssize(slots)});
}

}  // namespace tandem::internal
