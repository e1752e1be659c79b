// A model as a list of operations over numbered slots. lowering.h makes one,
// and executor.h runs it.

#ifndef TANDEM_MODULES_PLAN_PLAN_H_
#define TANDEM_MODULES_PLAN_PLAN_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "tandem/modules/module.h"
#include "tandem/modules/plan/operation.h"

namespace tandem::internal::plan {

struct SlotInfo {
  enum class Source : uint8_t {
    // No operation needs it.
    kUnused,
    kBatch,
    // An input that the caller supplies block by block, and may ask for the
    // gradient of.
    kTracked,
    kKernel,
    kOpaque,
  };

  Source source;
  // Of one row.
  std::vector<int64_t> shape;
  at::ScalarType dtype;
  int64_t width;
  // Whether it depends on a tracked input.
  bool follows_tracked = false;
  // Whether its gradient reaches a parameter, or a tracked input.
  bool to_parameters = false;
  bool to_tracked = false;
  // Whether a kernel or the caller reads its memory.
  bool read_raw = false;

  int64_t row_bytes() const { return width * c10::elementSize(dtype); }
};

// Computes outputs in ATen, from inputs that have these batch dims.
using OpaqueFunction = std::function<std::vector<at::Tensor>(
    at::TensorList inputs, at::IntArrayRef batch, const Context& context)>;

struct Step {
  Signature signature;
  // Null if the step is opaque, and has the other two.
  std::shared_ptr<const Operation> operation;
  OpaqueFunction opaque;
  GeneralPath general;
  bool rows_apart = true;
};

// How many rows of so many input elements each go through ATen at once, where
// the batch may be cut: 297 of Atari's stacks of frames.
inline int64_t RowsInChunk(int64_t elements) {
  constexpr int64_t kMaxElements = int64_t{1} << 23;
  constexpr int64_t kMaxRows = int64_t{1} << 15;
  return std::clamp<int64_t>(kMaxElements / std::max<int64_t>(elements, 1), 1,
                             kMaxRows);
}

inline constexpr int64_t kAllRows = std::numeric_limits<int32_t>::max();

struct Plan {
  std::vector<SlotInfo> slots;
  // Those that come from the batch.
  std::vector<std::pair<Key, Slot>> inputs;
  std::vector<Step> steps;
  // Of the opaque steps.
  std::vector<GeneralPath> general;
  // The multiplications in one row's forward pass through the other steps.
  int64_t work = 0;
  // The most rows that its opaque steps should get at once; 0 without any.
  int64_t chunk = 0;

  bool has_opaque() const { return !general.empty(); }
};

// Adds those that `all` lacks.
inline void AddPaths(const std::vector<GeneralPath>& paths,
                     std::vector<GeneralPath>& all) {
  for (const GeneralPath& path : paths) {
    if (std::ranges::count(all, path) == 0) all.push_back(path);
  }
}

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_PLAN_PLAN_H_
