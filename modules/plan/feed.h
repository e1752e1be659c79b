#ifndef TANDEM_MODULES_PLAN_FEED_H_
#define TANDEM_MODULES_PLAN_FEED_H_

#include <cstdint>
#include <vector>

#include "tandem/modules/fused/parallel.h"
#include "tandem/modules/plan/plan.h"

namespace tandem::internal::plan {

// All of a batch, flattened.
Rows RowsOf(const TensorDict& batch, const Context& context);

// The tensors that a plan reads and writes for one batch, and its random
// numbers. Threads may share it while they only read.
class Feed {
 public:
  // The plan must outlive it.
  explicit Feed(const Plan& plan);

  // Takes the plan's inputs. False if one is missing, needs a gradient, or is
  // not laid out as the example was.
  [[nodiscard]] bool Take(const TensorDict& batch);

  // Makes the plan write an output straight into this contiguous tensor, which
  // has the batch's dims.
  void Give(Slot slot, const at::Tensor& tensor);

  // Before the rows are run. The streams are those that the modules would take;
  // so a plan with opaque steps, which may take some too, draws as it goes.
  void Draw(Rows rows, const Context& context);
  void DrawFor(size_t step, Rows rows, const Context& context);

  // Undefined for a slot that is neither.
  const at::Tensor& tensor(Slot slot) const { return tensors_[slot]; }
  // Of row 0, or null.
  char* data(Slot slot) const { return data_[slot]; }
  const float* noise(size_t step, int64_t row) const;

 private:
  const Plan& plan_;
  std::vector<at::Tensor> tensors_;
  std::vector<char*> data_;
  // For each step, from this row on.
  std::vector<std::vector<float>> noise_;
  int64_t noise_from_ = 0;
  // What Draw last got, of which DrawFor may get a chunk.
  Rows batch_{};
};

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_PLAN_FEED_H_
