#ifndef TANDEM_OBJECTIVES_HEADS_HEAD_H_
#define TANDEM_OBJECTIVES_HEADS_HEAD_H_

#include <ATen/ops/full_like.h>
#include <ATen/ops/scalar_tensor.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/accelerator/host_values.h"
#include "tandem/modules/module.h"
#include "tandem/modules/plan/lowering.h"
#include "tandem/objectives/heads/raw_results.h"

namespace tandem::internal {

// A loss for one model and many batches, which are laid out alike and have the
// same keys and time mode. A head knows no network: it takes the outputs of the
// model's plans and the batch's columns, and gives the terms and the outputs'
// gradients. Wherever no plan serves, the public loss and autograd do. Not
// thread-safe.
template <typename Options>
class Head {
 public:
  Head(const Head&) = delete;
  Head& operator=(const Head&) = delete;
  virtual ~Head() = default;

  // Lowers the model for such batches, unless that has been done.
  void Prepare(const TensorDict& example, const Options& options,
               const Context& context) {
    if (std::exchange(prepared_, true)) return;
    const std::optional<GeneralPath> unplanned =
        plan::TryPlanning("the loss", example,
                          [&] { general_ = Lower(example, options, context); });
    planned_ = !unplanned;
    if (unplanned) general_ = {*unplanned};
  }

  // After Prepare.
  const std::vector<GeneralPath>& general() const { return general_; }

  // Returns the terms of the public loss, and adds `weight` times the gradient
  // of "loss" to those of the parameters. The next call may overwrite the
  // terms.
  TensorDict Backward(const TensorDict& batch, const Options& options,
                      const Context& context, double weight) {
    Prepare(batch, options, context);
    if (planned_) {
      if (std::optional<TensorDict> terms =
              Run(batch, options, context, weight))
        return *std::move(terms);
    }
    const TensorDict terms = Reference(batch, options, context);
    terms["loss"].backward(at::full_like(terms["loss"], weight));
    return terms;
  }

 protected:
  Head() = default;

  ScalarTerms& scalars() { return scalars_; }

 private:
  // Returns the plans' opaque steps. Throws if the head cannot serve the model.
  virtual std::vector<GeneralPath> Lower(const TensorDict& example,
                                         const Options& options,
                                         const Context& context) = 0;
  // Nothing, and no draw, if the plans do not serve this batch.
  virtual std::optional<TensorDict> Run(const TensorDict& batch,
                                        const Options& options,
                                        const Context& context,
                                        double weight) = 0;
  virtual TensorDict Reference(const TensorDict& batch, const Options& options,
                               const Context& context) = 0;

  ScalarTerms scalars_;
  bool prepared_ = false;
  bool planned_ = false;
  std::vector<GeneralPath> general_;
};

// An option as a tensor that follows it in a captured step, which it must
// outlive. Undefined on the CPU.
inline at::Tensor ReadAtEachReplay(const double& option, at::Device device) {
  if (device.is_cpu()) return {};
  return MadeOnHost(
      device, [&option] { return at::scalar_tensor(option, at::kFloat); });
}

// Throws unless it has one number of this dtype for each row.
inline plan::Slot OneForEachRow(const plan::Lowering& lowering, plan::Slot slot,
                                const Key& key,
                                at::ScalarType dtype = at::kFloat) {
  const plan::SlotInfo& info = lowering.info(slot);
  TORCH_CHECK(info.dtype == dtype && info.width == 1 && info.shape.size() <= 1,
              key, " is not one ", dtype, " for each row");
  return slot;
}

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_HEAD_H_
