#include "tandem/envs/agents/players.h"

#include <span>
#include <utility>

#include "tandem/modules/core/module_specs.h"

namespace tandem::internal {

TensorDict Players::LayoutFor(TensorDictModule& policy,
                              const TensorDict& root) {
  const TensorDict inputs = root.Select(policy.in_keys(), /*strict=*/false);
  const TensorDict outputs =
      DryRun(policy, inputs.To(policy.device()), ActionMode::kSample);
  return inputs.ShallowCopy()
      .Update(outputs.To(at::kCPU))
      .Apply([](const at::Tensor& leaf) {
        return leaf.clone(at::MemoryFormat::Contiguous);
      });
}

Players::Players(const ModulePtr& policy, TensorDict layout,
                 const TensorDict& turn)
    : packed_(std::move(layout)),
      packed_rows_(EveryRow(packed_.batch_size().front())),
      gather_(turn, packed_.Select(policy->in_keys(), /*strict=*/false)),
      scatter_(packed_.Select(policy->out_keys()), turn) {
  general_ = InferenceOf(policy).general();
}

void Players::Start() {
  for (const auto& [policy, inference] : inferences_) inference->Start();
}

void Players::Run(const ModulePtr& policy, RowCopier::Rows rows,
                  const Context& context) {
  if (rows.empty()) return;
  const RowCopier::Rows packed = std::span(packed_rows_).first(rows.size());
  gather_.Copy(rows, packed);
  InferenceOf(policy).Run(std::ssize(rows), context);
  scatter_.Copy(packed, rows);
}

RowInference& Players::InferenceOf(const ModulePtr& policy) {
  std::unique_ptr<RowInference>& inference = inferences_[policy];
  if (inference == nullptr)
    inference = std::make_unique<RowInference>(*policy, packed_);
  return *inference;
}

}  // namespace tandem::internal
