#include "tandem/modules/core/module_tensors.h"

#include <ATen/ops/empty.h>
#include <c10/util/FunctionRef.h>

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "tandem/modules/core/network.h"

namespace tandem {
namespace internal {
namespace {

using Names = std::vector<std::string>;

Names Under(Names names, const std::string& name) {
  if (!name.empty()) names.push_back(name);
  return names;
}

void AddTensors(const TensorDictModule& module, const Names& outer,
                std::vector<TensorSlot>& slots) {
  const ModuleParts& parts = PartsOf(module);
  for (const auto& [key, value, is_parameter] : parts.tensors) {
    slots.push_back(
        {outer.empty() ? key : Key(outer) / key, value, is_parameter});
  }
  for (const auto& [name, network] : parts.networks) {
    for (const NetworkTensor& each : TensorsOf(*network)) {
      // libtorch's "0.weight" becomes {"0", "weight"}.
      Names names = Under(outer, name);
      for (const std::string_view part : absl::StrSplit(each.name, '.'))
        names.emplace_back(part);
      slots.push_back({Key(names), each.tensor, each.is_parameter});
    }
  }
  if (parts.stateless) return;
  for (const auto& [name, inner] : parts.modules)
    AddTensors(*inner, Under(outer, name), slots);
}

std::vector<TensorSlot> Distinct(const TensorDictModule& module) {
  std::vector<TensorSlot> slots = TensorsByKey(module);
  std::set<const c10::TensorImpl*> seen;
  std::erase_if(slots, [&](const TensorSlot& slot) {
    return !seen.insert(slot.tensor.unsafeGetTensorImpl()).second;
  });
  return slots;
}

TensorDict Gathered(const TensorDictModule& module, bool parameters) {
  ForEachModule(module, [](const TensorDictModule& each) {
    TORCH_CHECK(!PartsOf(each).pending, "the lazy module that writes ",
                each.out_keys().front(),
                " has no weights yet; call it once, or use Initialize");
  });
  TensorDict all;
  for (const TensorSlot& slot : Distinct(module)) {
    if (slot.is_parameter != parameters) continue;
    TORCH_CHECK(!all.Contains(slot.key),
                "two of the module's tensors have the key ", slot.key);
    all.Set(slot.key, slot.tensor);
  }
  return all;
}

// Calls `visit` with the parts of each module whose tensors are this one's.
void ForEachOwner(TensorDictModule& module,
                  c10::function_ref<void(ModuleParts&)> visit) {
  visit(PartsOf(module));
  if (PartsOf(module).stateless) return;
  for (const auto& [name, inner] : PartsOf(module).modules)
    ForEachOwner(*inner, visit);
}

void ChangeTensors(const TensorDictModule& module,
                   TensorDict::LeafFunction change) {
  for (const TensorSlot& slot : Distinct(module)) {
    const at::Tensor value = slot.tensor.detach();
    if (const at::Tensor changed = change(value); !changed.is_same(value))
      slot.tensor.set_data(changed);
    if (slot.is_parameter && slot.tensor.grad().defined())
      slot.tensor.mutable_grad() = change(slot.tensor.grad());
  }
}

void ChangeSpecs(TensorDictModule& module,
                 c10::function_ref<Spec(const Spec&)> change) {
  ForEachModule(module, [&](TensorDictModule& each) {
    for (Composite* specs : {&PartsOf(each).inputs, &PartsOf(each).outputs,
                             &PartsOf(each).state}) {
      for (const auto& [key, spec] : specs->Leaves())
        specs->Set(key, change(spec));
    }
  });
}

void SetOwnMode(ModuleParts& parts, bool training) {
  parts.training = training;
  for (const auto& [name, network] : parts.networks)
    SetTraining(*network, training);
}

}  // namespace

std::vector<TensorSlot> TensorsByKey(const TensorDictModule& module) {
  std::vector<TensorSlot> slots;
  AddTensors(module, {}, slots);
  return slots;
}

std::vector<TensorSlot> SlotsOf(TensorDictModule& module) {
  std::set<at::Tensor*> handles;
  ForEachOwner(module, [&](ModuleParts& parts) {
    for (ModuleParts::Tensor& own : parts.tensors) handles.insert(&own.value);
    for (const auto& [name, network] : parts.networks) {
      std::ranges::copy(HandlesOf(*network),
                        std::inserter(handles, handles.end()));
    }
  });
  std::vector<TensorSlot> slots = Distinct(module);
  for (TensorSlot& slot : slots) {
    std::ranges::copy_if(
        handles, std::back_inserter(slot.handles),
        [&](const at::Tensor* handle) { return handle->is_same(slot.tensor); });
  }
  return slots;
}

void Retire(const at::Tensor& tensor, const std::string& complaint) {
  const at::Tensor shell =
      at::empty({}, tensor.options()).expand(tensor.sizes());
  tensor.set_data(shell);
  shell.storage()
      .unsafeGetStorageImpl()
      ->release_data_and_set_meta_custom_data_ptr_error_msg_(complaint);
}

ScopedEvaluation::ScopedEvaluation(TensorDictModule& module) {
  ForEachModule(module, [&](TensorDictModule& each) {
    modules_.emplace_back(&each, each.training());
    for (const auto& [name, network] : PartsOf(each).networks)
      std::ranges::move(ModesOf(network), std::back_inserter(networks_));
  });
  module.SetTraining(false);
}

ScopedEvaluation::~ScopedEvaluation() {
  // The first loop also reaches the layers that were made meanwhile.
  for (const auto& [module, training] : modules_)
    SetOwnMode(PartsOf(*module), training);
  for (const auto& [network, training] : networks_)
    SetTraining(*network, training);
}

}  // namespace internal

TensorDict TensorDictModule::Parameters() const {
  return internal::Gathered(*this, /*parameters=*/true);
}

TensorDict TensorDictModule::Buffers() const {
  return internal::Gathered(*this, /*parameters=*/false);
}

at::Device TensorDictModule::device() const {
  const std::vector<internal::TensorSlot> slots = internal::TensorsByKey(*this);
  const auto found =
      std::ranges::find(slots, true, &internal::TensorSlot::is_parameter);
  return found == slots.end() ? at::kCPU : found->tensor.device();
}

void TensorDictModule::To(at::Device device) {
  // A layer may have more to do than move its tensors, as cuDNN's RNNs do.
  internal::ForEachOwner(*this, [&](const internal::ModuleParts& parts) {
    for (const auto& [name, network] : parts.networks)
      internal::MoveNetwork(*network, device);
  });
  internal::ChangeTensors(
      *this, [&](const at::Tensor& tensor) { return tensor.to(device); });
  internal::ChangeSpecs(*this,
                        [&](const Spec& spec) { return spec.To(device); });
}

void TensorDictModule::To(at::ScalarType dtype) {
  TORCH_CHECK(at::isFloatingType(dtype),
              "a module needs a floating-point dtype, not ", dtype);
  internal::ChangeTensors(*this, [&](const at::Tensor& tensor) {
    return tensor.is_floating_point() ? tensor.to(dtype) : tensor;
  });
  internal::ChangeSpecs(*this, [&](const Spec& spec) {
    return at::isFloatingType(spec.dtype()) && !spec.is_discrete()
               ? spec.To(dtype)
               : spec;
  });
}

void TensorDictModule::SetTraining(bool training) {
  internal::ForEachModule(*this, [&](TensorDictModule& each) {
    internal::SetOwnMode(internal::PartsOf(each), training);
  });
}

}  // namespace tandem
