#include "tandem/modules/core/network.h"

#include <torch/nn/cloneable.h>
#include <torch/nn/module.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <typeindex>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "tandem/modules/core/torch_members.h"

namespace tandem::internal {
struct Registrations;
}  // namespace tandem::internal

// libtorch offers no way to replace a registered tensor, but it makes every
// Cloneable a friend of Module.
template <>
class torch::nn::Cloneable<tandem::internal::Registrations> {
 public:
  static std::vector<at::Tensor*> Tensors(Module& module) {
    std::vector<at::Tensor*> tensors;
    for (auto& item : module.parameters_) tensors.push_back(&item.value());
    for (auto& item : module.buffers_) tensors.push_back(&item.value());
    return tensors;
  }
  static auto& Children(Module& module) { return module.children_; }
  static void SetTraining(Module& module, bool training) {
    module.is_training_ = training;
  }
};

namespace tandem::internal {
namespace {

using torch::nn::Module;
using Registered = torch::nn::Cloneable<Registrations>;

struct Declarations {
  static Declarations& Get() {
    static auto* const all = new Declarations;
    return *all;
  }

  std::mutex mutex;
  std::map<std::type_index, MembersFunction> functions =
      TorchMembers();  // Guarded by mutex.
};

Members DeclaredMembers(Module& module) {
  Declarations& all = Declarations::Get();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.functions.find(typeid(module));
  return found == all.functions.end() ? Members() : found->second(module);
}

std::vector<NetworkPtr> Descendants(const Module& module) {
  return module.modules(/*include_self=*/false);
}

// How many handles lead to each of its tensors and submodules, by name.
std::map<std::string, int64_t> CountHandles(const Module& module) {
  std::map<std::string, int64_t> counts;
  for (const NetworkTensor& each : TensorsOf(module))
    counts[each.name] = each.tensor.use_count();
  for (const auto& item : module.named_modules("", /*include_self=*/false))
    counts[item.key()] = item.value().use_count();
  return counts;
}

constexpr const char* kAdvice =
    "; list its tensors and submodules, if any, in a TANDEM_MEMBERS(...) "
    "inside its own class";

NetworkPtr CallClone(const Module& source) {
  if (NetworkPtr copy = CloneIfBare(source)) return copy;
  try {
    return source.clone();
  } catch (const c10::Error& error) {
    const std::string_view cause = error.msg();
    if (!absl::StrContains(cause, "clone() has not been implemented")) throw;
    TORCH_CHECK(false, cause.substr(0, cause.find(". ")), kAdvice);
  }
}

// A class that inherits `clone` gets an object of its base class, which a
// Sequential turns into null. A Sequential also loses its names.
void Align(const Module& source, Module* copy) {
  TORCH_CHECK(copy != nullptr && typeid(*copy) == typeid(source) &&
                  copy->children().size() == source.children().size(),
              "cannot clone ", c10::demangle(typeid(source).name()), kAdvice);
  auto& children = Registered::Children(*copy);
  const std::vector<NetworkPtr> copies = children.values();
  children.clear();
  const auto originals = source.named_children();
  for (size_t i = 0; i < copies.size(); ++i) {
    Align(*originals[i].value(),
          children.insert(originals[i].key(), copies[i]).get());
  }
  Registered::SetTraining(*copy, source.is_training());
}

// Gives a shallow copy submodules and tensors of its own.
void Deepen(Module& copy) {
  NetworkCopies layers;
  std::map<const c10::TensorImpl*, at::Tensor> tensors;
  for (auto& item : Registered::Children(copy)) {
    const NetworkPtr original = item.value();
    if (!layers.contains(original.get()))
      layers[original.get()] = CloneNetwork(*original);
    const NetworkPtr fresh = item.value() = layers[original.get()];

    const std::vector<NetworkPtr> inner = Descendants(*fresh);
    for (size_t i = 0; const NetworkPtr& layer : Descendants(*original))
      layers.emplace(layer.get(), inner.at(i++));
    const std::vector<NetworkTensor> own = TensorsOf(*fresh);
    for (size_t i = 0; const NetworkTensor& each : TensorsOf(*original))
      tensors.emplace(each.tensor.unsafeGetTensorImpl(), own.at(i++).tensor);
  }
  for (const at::Tensor* tensor : Registered::Tensors(copy)) {
    if (!tensor->defined()) continue;
    tensors.emplace(
        tensor->unsafeGetTensorImpl(),
        tensor->detach().clone().set_requires_grad(tensor->requires_grad()));
  }

  Members members = DeclaredMembers(copy);
  for (const auto& point_at_copy : members.layers) point_at_copy(layers);
  std::ranges::copy(Registered::Tensors(copy),
                    std::back_inserter(members.tensors));
  for (at::Tensor* handle : members.tensors) {
    const auto found = tensors.find(handle->unsafeGetTensorImpl());
    if (found != tensors.end()) *handle = found->second;
  }
}

}  // namespace

void DeclareMembers(const std::type_info& type, MembersFunction function) {
  Declarations& all = Declarations::Get();
  const std::scoped_lock lock(all.mutex);
  all.functions[type] = std::move(function);
}

NetworkPtr CloneDeclared(const Module& source, const std::type_info& declared,
                         const std::function<NetworkPtr()>& shallow,
                         std::optional<at::Device> device) {
  TORCH_CHECK(typeid(source) == declared, "cannot clone ",
              c10::demangle(typeid(source).name()), kAdvice);
  const std::map<std::string, int64_t> before = CountHandles(source);
  NetworkPtr copy = shallow();
  Deepen(*copy);
  // A handle that the copy still has to a part of the source is a member that
  // was not listed.
  for (const auto& [name, count] : CountHandles(source)) {
    TORCH_CHECK(count <= before.at(name), "cannot clone ", source.name(),
                ": its TANDEM_MEMBERS leaves out a member that holds \"", name,
                "\"");
  }
  if (device) copy->to(*device);
  return copy;
}

std::vector<NetworkTensor> TensorsOf(const Module& network) {
  std::vector<NetworkTensor> tensors;
  for (const auto& item : network.named_parameters())
    tensors.push_back({item.key(), item.value(), true});
  for (const auto& item : network.named_buffers())
    tensors.push_back({item.key(), item.value(), false});
  return tensors;
}

std::vector<at::Tensor*> HandlesOf(Module& network) {
  std::vector<at::Tensor*> handles;
  network.apply([&](Module& module) {
    std::ranges::copy(Registered::Tensors(module), std::back_inserter(handles));
    std::ranges::copy(DeclaredMembers(module).tensors,
                      std::back_inserter(handles));
  });
  return handles;
}

NetworkPtr CloneNetwork(const Module& source) {
  // A layer that has a tensor in its options registers that again in its clone,
  // and overwrites it.
  std::vector<std::tuple<at::Tensor, at::Tensor, bool>> saved;
  for (const NetworkTensor& each : TensorsOf(source)) {
    saved.emplace_back(each.tensor, each.tensor.tensor_data(),
                       each.tensor.requires_grad());
  }
  const absl::Cleanup restore = [&] {
    for (const auto& [tensor, data, requires_grad] : saved) {
      if (!tensor.is_alias_of(data)) tensor.set_data(data);
      if (tensor.requires_grad() != requires_grad)
        tensor.set_requires_grad(requires_grad);
    }
  };
  NetworkPtr copy = CallClone(source);
  Align(source, copy.get());
  return copy;
}

void MoveNetwork(Module& network, at::Device device) { network.to(device); }

void SetTraining(Module& network, bool training) { network.train(training); }

std::vector<std::pair<NetworkPtr, bool>> ModesOf(const NetworkPtr& network) {
  std::vector<std::pair<NetworkPtr, bool>> modes;
  for (const NetworkPtr& module : network->modules())
    modes.emplace_back(module, module->is_training());
  return modes;
}

std::string Describe(const Module& network) { return c10::str(network); }

}  // namespace tandem::internal
