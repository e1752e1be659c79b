#include "tandem/replay/storage.h"

#include <ATen/EmptyTensor.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/memory.h"
#include "tandem/base/status.h"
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

// index_select waits for each row's miss in the cache before it asks for the
// next.
at::Tensor GatherOnHost(const at::Tensor& leaf,
                        const std::vector<int64_t>& slots) {
  constexpr size_t kAhead = 24;
  const at::Tensor rows(at::detail::empty_cpu(
      ReplacePrefix(leaf.sizes(), 1, {std::ssize(slots)}), leaf.scalar_type()));
  const size_t size = leaf.nbytes() / leaf.size(0);
  if (size == 0) return rows;
  const auto* source = static_cast<const char*>(leaf.const_data_ptr());
  auto* target = static_cast<char*>(rows.data_ptr());
  for (size_t i = 0; i < slots.size() + kAhead; ++i) {
    if (i < slots.size()) {
      __builtin_prefetch(source + slots[i] * size);
      __builtin_prefetch(source + slots[i] * size +
                         std::min<size_t>(size - 1, 64));
    }
    if (i >= kAhead) {
      std::memcpy(target + (i - kAhead) * size,
                  source + slots[i - kAhead] * size, size);
    }
  }
  return rows;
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

void Storage::Check(const TensorDict& rows) const {
  CheckSameLayout(Stretched(rows, rows_.batch_size()[0]), rows_,
                  "these rows are unlike the replay buffer's first");
}

void Storage::Write(const Ring& ring, int64_t first, const TensorDict& rows) {
  const at::NoGradGuard no_grad;
  for (const auto& [key, leaf] : rows.Leaves()) {
    const at::Tensor all = rows_.Get(key);
    ring.ForEachRun(
        first, leaf.size(0), [&](int64_t before, int64_t slot, int64_t count) {
          all.narrow(0, slot, count).copy_(leaf.narrow(0, before, count));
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
        if (leaf.is_cpu()) return GatherOnHost(leaf, slots);
        index = (index.defined() ? index : at::tensor(slots)).to(leaf.device());
        return leaf.index_select(0, index);
      },
      {std::ssize(slots)});
}

}  // namespace tandem::internal
