#include "tandem/objectives/autograd_head.h"

#include <memory>
#include <utility>
#include <vector>

#include "tandem/objectives/core/per_row.h"
#include "tandem/objectives/heads/planned_calls.h"

namespace tandem {
namespace {

class FormulaHead final : public LossHead {
 public:
  explicit FormulaHead(LossFormula formula) : formula_(std::move(formula)) {}

  TensorDict Backward(const TensorDict& batch, const Context& context,
                      double weight) override {
    ForwardPasses passes = calls_.Begin();
    const TensorDict terms = formula_(batch, passes, context);
    const at::Tensor loss = terms["loss"];
    TORCH_CHECK(loss.dim() == 0,
                "the loss must have no dims, but its shape is ", loss.sizes());
    TORCH_CHECK(loss.requires_grad(),
                "the loss depends on nothing that has a gradient");
    calls_.Backward(loss, weight);
    return terms.Apply([](const at::Tensor& term) { return term.detach(); });
  }

  std::vector<internal::GeneralPath> general() const override {
    return calls_.General();
  }

 private:
  LossFormula formula_;
  internal::PlannedCalls calls_;
};

// Broadcasting would give a wrong result, and no error.
void CheckOneForEachRow(const char* what, const at::Tensor& values,
                        const TensorDict& batch) {
  TORCH_CHECK(values.sizes() == batch.batch_size(), what,
              " must have the batch's shape ", batch.batch_size(), ", not ",
              values.sizes());
}

}  // namespace

TensorDict ForwardPasses::Run(TensorDictModule& module, const TensorDict& data,
                              const std::vector<Key>& outputs,
                              const Context& context) {
  return calls_.Run(module, data, outputs, context, /*frozen=*/false);
}

TensorDict ForwardPasses::RunFrozen(TensorDictModule& module,
                                    const TensorDict& data,
                                    const std::vector<Key>& outputs,
                                    const Context& context) {
  return calls_.Run(module, data, outputs, context, /*frozen=*/true);
}

std::unique_ptr<LossHead> AutogradHead(LossFormula formula) {
  return std::make_unique<FormulaHead>(std::move(formula));
}

at::Tensor BatchMean(const at::Tensor& losses, const TensorDict& batch,
                     const ObjectiveKeys& keys) {
  CheckOneForEachRow("the losses", losses, batch);
  return internal::MeanOfSteps(internal::Weighted(losses, batch, keys), batch);
}

at::Tensor TdTarget(const TensorDict& batch, const at::Tensor& future,
                    double gamma, const ObjectiveKeys& keys) {
  CheckOneForEachRow("the future values", future, batch);
  return internal::Bootstrapped(batch, future, gamma, keys);
}

}  // namespace tandem
