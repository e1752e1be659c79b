// TensorDictModule::Clone.

#include <algorithm>
#include <map>
#include <vector>

#include "tandem/modules/global_generator.h"
#include "tandem/modules/module.h"
#include "tandem/modules/module_tensors.h"
#include "tandem/modules/network.h"

namespace tandem {
namespace {

using internal::Slot;

// Copies each module and network once, however often it is used.
class Copier {
 public:
  ModulePtr Copy(const TensorDictModule& source) {
    ModulePtr& copy = modules_[&source];
    if (copy != nullptr) return copy;
    copy = source.ShallowCopy();
    const TensorDictModule& made = *copy;
    TORCH_CHECK(typeid(made) == typeid(source), "cannot clone ", source.name(),
                ": its own class must override ShallowCopy");

    internal::ModuleParts& parts = copy->parts();
    for (auto& [key, value, is_parameter] : parts.tensors)
      value = value.detach().clone();
    for (auto& [name, network] : parts.networks) {
      internal::NetworkPtr& fresh = networks_[network.get()];
      if (fresh == nullptr) fresh = internal::CloneNetwork(network);
      network = fresh;
    }
    // A stateless module has cloned its inner one itself.
    if (parts.stateless) return copy;
    for (auto& [name, inner] : parts.modules) inner = Copy(*inner);
    return copy;
  }

 private:
  std::map<const TensorDictModule*, ModulePtr> modules_;
  internal::NetworkCopies networks_;
};

// libtorch's `clone` loses tied tensors, frozen ones, and the values in a
// submodule that is no Cloneable.
void Match(const TensorDictModule& source, TensorDictModule& copy) {
  const std::vector<Slot> originals = internal::TensorsByKey(source);
  const std::vector<Slot> copies = internal::TensorsByKey(copy);
  TORCH_CHECK(std::ranges::equal(originals, copies, {}, &Slot::key, &Slot::key),
              "cannot clone ", source.name(),
              ": the clone of a layer in it has other parameters or buffers");

  std::map<const c10::TensorImpl*, at::Tensor> first_copies;
  for (size_t i = 0; i < originals.size(); ++i) {
    const at::Tensor& original = originals[i].tensor;
    const at::Tensor& own = copies[i].tensor;
    TORCH_CHECK(!own.is_same(original), "cannot clone ", source.name(),
                ": the clone of a layer still shares ", originals[i].key);
    const auto [first, is_new] =
        first_copies.emplace(original.unsafeGetTensorImpl(), own);
    if (is_new) {
      own.set_data(original.detach().clone());
      own.set_requires_grad(original.requires_grad());
    } else if (!own.is_same(first->second)) {
      for (const Slot& slot : internal::SlotsOf(copy)) {
        if (!slot.tensor.is_same(own)) continue;
        for (at::Tensor* handle : slot.handles) *handle = first->second;
      }
      internal::Retire(own, c10::str("the clone cannot tie ", originals[i].key,
                                     " as the original does; list the member "
                                     "that holds it in TANDEM_MEMBERS(...)"));
    }
  }
}

}  // namespace

ModulePtr TensorDictModule::Clone() const {
  // A stock layer clones itself by drawing weights, and then replacing them.
  const internal::ScopedSeed undisturbed(Rng(0));
  ModulePtr copy = Copier().Copy(*this);
  Match(*this, *copy);
  return copy;
}

}  // namespace tandem
