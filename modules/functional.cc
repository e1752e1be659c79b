#include "tandem/modules/functional.h"

#include <ATen/ops/zeros.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "tandem/modules/core/module_tensors.h"
#include "tandem/modules/lazy.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem {

using internal::Tensors;
using internal::TensorSlot;

namespace {

const char* KindOf(bool is_parameter) {
  return is_parameter ? "parameter" : "buffer";
}

// Where a mapped call's inputs and outputs have the members' dim.
struct Placement {
  // The batch size that each member sees.
  c10::DimVector batch_size;
  // None if the outputs need a new container.
  std::optional<int64_t> out_dim;
};

Placement Place(const TensorDict& data, const Tensors& inputs,
                const std::vector<MappedDim>& dims) {
  std::set<MappedDim> used;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].defined()) used.insert(dims[i]);
  }
  const bool shared = used.erase(kUnmapped) > 0 || used.empty();
  const int64_t first =
      std::min(data.batch_dims(),
               used.empty() ? data.batch_dims() : used.begin()->value_or(0));
  TORCH_CHECK(first >= 0,
              "the dim of a module's input must not be negative, but is ",
              first);
  if (first == data.batch_dims()) {
    return {c10::DimVector(data.batch_size()),
            shared ? std::nullopt : std::optional(first)};
  }
  // The later batch dims remain only if they do so in every input.
  return {used.size() == 1 && !shared
              ? internal::Without(data.batch_size(), first)
              : c10::DimVector(data.batch_size().slice(0, first)),
          first};
}

}  // namespace

// Puts tensors into the slots for as long as it lives.
class FunctionalModule::Substitution {
 public:
  Substitution(const FunctionalModule& module, const Tensors& parameters,
               const Tensors& buffers)
      : lock_(module.mutex_) {
    const auto given = [&](size_t i) -> const at::Tensor& {
      return i < parameters.size() ? parameters[i]
                                   : buffers[i - parameters.size()];
    };
    for (size_t i = 0; const TensorSlot& slot : module.slots_) {
      const at::Tensor& tensor = given(i++);
      TORCH_CHECK(tensor.sizes() == slot.tensor.sizes(), "the ",
                  KindOf(slot.is_parameter), " ", slot.key,
                  " must have the shape ", slot.tensor.sizes(), ", not ",
                  tensor.sizes());
    }
    for (size_t i = 0; i < module.slots_.size(); ++i) {
      for (at::Tensor* handle : module.slots_[i].handles)
        former_.emplace_back(handle, std::exchange(*handle, given(i)));
    }
  }
  Substitution(const Substitution&) = delete;
  Substitution& operator=(const Substitution&) = delete;
  ~Substitution() {
    for (auto& [handle, tensor] : former_) *handle = std::move(tensor);
  }

 private:
  std::scoped_lock<std::recursive_mutex> lock_;
  std::vector<std::pair<at::Tensor*, at::Tensor>> former_;
};

FunctionalModule::FunctionalModule(ModulePtr inner,
                                   std::vector<TensorSlot> slots)
    : ModuleWrapper(std::move(inner)), slots_(std::move(slots)) {
  internal::PartsOf(*this).stateless = true;
  std::ranges::stable_partition(slots_, &TensorSlot::is_parameter);
}

FunctionalModule::~FunctionalModule() = default;

size_t FunctionalModule::buffer_count() const {
  return slots_.size() - parameter_count();
}

size_t FunctionalModule::parameter_count() const {
  return std::ranges::count(slots_, true, &TensorSlot::is_parameter);
}

TensorDict FunctionalModule::Call(TensorDict data, const TensorDict& parameters,
                                  const TensorDict& buffers,
                                  const Context& context) {
  const Tensors ordered = Ordered(parameters, true);
  const Substitution substitution(*this, ordered, Ordered(buffers, false));
  return inner().Forward(std::move(data), context);
}

TensorDict FunctionalModule::VmapCall(TensorDict data,
                                      const TensorDict& parameters,
                                      const TensorDict& buffers,
                                      const ModuleVmapOptions& options,
                                      const Context& context) {
  const size_t count = in_keys().size();
  TORCH_CHECK(options.inputs.size() == 1 || options.inputs.size() == count,
              "the module has ", count, " in-keys, but got ",
              options.inputs.size(),
              " dims for them; give one for all, or one for each");
  std::vector<MappedDim> dims = options.inputs;
  dims.resize(count, options.inputs.front());

  Tensors inputs;
  internal::Trees arguments;
  for (const Key& key : in_keys())
    arguments.push_back({inputs.emplace_back(Input(data, key))});
  const Placement placement = Place(data, inputs, dims);
  arguments.push_back(internal::Pack(Ordered(parameters, true)));
  arguments.push_back(internal::Pack(Ordered(buffers, false)));
  dims.insert(dims.end(), {options.parameters, options.buffers});

  const auto member = [&](const internal::Trees& slices) {
    TensorDict own(placement.batch_size, data.device());
    for (size_t i = 0; i < count; ++i) {
      if (inputs[i].defined()) own.Set(in_keys()[i], *slices[i].tensor());
    }
    const Substitution substitution(*this, LeavesOf(slices[count]),
                                    LeavesOf(slices[count + 1]));
    own = inner().Forward(own, context);
    Tensors outputs;
    for (const Key& key : out_keys()) outputs.push_back(own.Get(key));
    return internal::Pack(outputs);
  };
  const Tensors outputs =
      LeavesOf(internal::CallVmap(member, arguments,
                                  {.in_dims = dims,
                                   .out_dims = {placement.out_dim.value_or(0)},
                                   .randomness = options.randomness}));

  if (!placement.out_dim) {
    data = Expand(data, internal::ReplacePrefix(data.batch_size(), 0,
                                                {outputs.front().size(0)}));
  }
  for (size_t i = 0; i < outputs.size(); ++i)
    data.Set(out_keys()[i], outputs[i]);
  return data;
}

std::unique_ptr<Distribution> FunctionalModule::ActionDistribution(
    TensorDict& data, const TensorDict& parameters, const TensorDict& buffers,
    const Context& context) {
  const Tensors ordered = Ordered(parameters, true);
  const Substitution substitution(*this, ordered, Ordered(buffers, false));
  return inner().ActionDistribution(data, context);
}

std::unique_ptr<Distribution> FunctionalModule::ActionDistribution(
    TensorDict& data, const Context& context) {
  return ActionDistribution(data, TensorDict(), TensorDict(), context);
}

ModulePtr FunctionalModule::ShallowCopy() const {
  Tensors zeros;
  for (const TensorSlot& slot : slots_)
    zeros.push_back(at::zeros(slot.tensor.sizes(), slot.tensor.options()));
  const Substitution substitution(*this, zeros, {});
  const ModulePtr copy = inner().Clone();
  internal::PartsOf(*copy).hollow = false;
  return MakeFunctional(copy, {.in_place = true}).module;
}

void FunctionalModule::DoForward(TensorDict& data, const Context& context) {
  data = Call(data, TensorDict(), TensorDict(), context);
}

Tensors FunctionalModule::Ordered(const TensorDict& given,
                                  bool parameters) const {
  Tensors tensors;
  std::vector<std::string> missing;
  for (const TensorSlot& slot : slots_) {
    if (slot.is_parameter != parameters) continue;
    if (!tensors.emplace_back(given.Get(slot.key, at::Tensor())).defined())
      missing.push_back(c10::str(slot.key));
  }
  TORCH_CHECK(missing.empty(), "the functional module takes ",
              parameter_count(), " parameters and ", buffer_count(),
              " buffers, and was called without the ", KindOf(parameters),
              missing.size() > 1 ? "s " : " ", absl::StrJoin(missing, ", "));
  for (const TensorDict::Leaf& leaf : given.Leaves()) {
    const auto is_its = [&](const TensorSlot& slot) {
      return slot.is_parameter == parameters && slot.key == leaf.first;
    };
    TORCH_CHECK(std::ranges::any_of(slots_, is_its),
                "the functional module has no ", KindOf(parameters), " ",
                leaf.first);
  }
  return tensors;
}

Functional MakeFunctional(const ModulePtr& module,
                          const FunctionalOptions& options) {
  TORCH_CHECK(module != nullptr, "cannot make a null module functional");
  TORCH_CHECK(!internal::PartsOf(*module).stateless &&
                  !internal::PartsOf(*module).hollow,
              "the module that writes ", module->out_keys().front(),
              " is functional already");
  Initialize(*module);
  const ModulePtr inner = options.in_place ? module : module->Clone();

  const auto taken = [](const at::Tensor& tensor) {
    return tensor.tensor_data().set_requires_grad(tensor.requires_grad());
  };
  Functional result = {.parameters = inner->Parameters().Apply(taken),
                       .buffers = inner->Buffers().Apply(taken)};
  const std::vector<TensorSlot> slots = internal::SlotsOf(*inner);
  for (const TensorSlot& slot : slots) {
    internal::Retire(
        slot.tensor,
        c10::str("the ", KindOf(slot.is_parameter), " ", slot.key,
                 " was taken by MakeFunctional, but the stored one is being "
                 "used; call the functional module, and list any member that "
                 "holds it in TANDEM_MEMBERS(...)"));
  }
  internal::PartsOf(*inner).hollow = true;
  result.module.reset(new FunctionalModule(inner, slots));
  return result;
}

}  // namespace tandem
