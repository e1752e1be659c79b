// TensorDictModule::Clone.

#include <ATen/ops/empty.h>

#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "tandem/modules/core/global_generator.h"
#include "tandem/modules/core/module_tensors.h"
#include "tandem/modules/core/network.h"
#include "tandem/modules/module.h"

namespace tandem {
namespace {

using internal::TensorSlot;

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

    internal::ModuleParts& parts = internal::PartsOf(*copy);
    for (size_t i = 0; i < parts.tensors.size(); ++i) {
      handles_.emplace_back(internal::PartsOf(source).tensors[i].value,
                            &parts.tensors[i].value);
    }
    for (auto& [name, network] : parts.networks) network = Copy(network);
    // A stateless module has cloned its inner one itself.
    if (parts.stateless) return copy;
    for (auto& [name, inner] : parts.modules) inner = Copy(*inner);
    return copy;
  }

  // Makes each handle in the copy hold the one copy of what the source's holds.
  // libtorch's `clone` does not: it unties tensors, unfreezes them, shares
  // those that came in a layer's options, and draws new ones for a submodule
  // that is no Cloneable.
  void Fill(const std::vector<TensorSlot>& originals) const {
    std::map<const c10::TensorImpl*, at::Tensor> copies;
    for (const TensorSlot& slot : originals)
      copies[slot.tensor.unsafeGetTensorImpl()];
    std::set<const c10::TensorImpl*> kept;
    std::vector<at::Tensor> dropped;
    for (const auto& [original, handle] : handles_) {
      const auto found = copies.find(original.unsafeGetTensorImpl());
      const bool is_new =
          handle->defined() && !copies.contains(handle->unsafeGetTensorImpl());
      if (found == copies.end()) {
        // It is not registered, and so a constant.
        *handle = original;
        continue;
      }
      at::Tensor& copy = found->second;
      if (!copy.defined()) {
        // The layer's own is kept if possible, since members that nobody
        // declared may hold it too.
        copy = is_new && kept.insert(handle->unsafeGetTensorImpl()).second
                   ? *handle
                   : at::empty({0}, original.options());
        copy.set_data(original.detach().clone());
        copy.set_requires_grad(original.requires_grad());
      }
      if (is_new) dropped.push_back(*handle);
      *handle = copy;
    }
    for (const at::Tensor& tensor : dropped) {
      if (kept.contains(tensor.unsafeGetTensorImpl())) continue;
      internal::Retire(
          tensor,
          "a clone cannot tie its tensors as the original does; list the "
          "members that hold them in TANDEM_MEMBERS(...)");
    }
  }

 private:
  internal::NetworkPtr Copy(const internal::NetworkPtr& source) {
    internal::NetworkPtr& copy = networks_[source.get()];
    if (copy != nullptr) return copy;
    copy = internal::CloneNetwork(*source);
    const std::vector<at::Tensor*> from = internal::HandlesOf(*source);
    const std::vector<at::Tensor*> to = internal::HandlesOf(*copy);
    TORCH_CHECK(from.size() == to.size(),
                "the clone has other parameters or buffers than ",
                internal::Describe(*source));
    for (size_t i = 0; i < from.size(); ++i)
      handles_.emplace_back(*from[i], to[i]);
    return copy;
  }

  std::map<const TensorDictModule*, ModulePtr> modules_;
  internal::NetworkCopies networks_;
  // What a handle in the source holds, and the same handle in the copy.
  std::vector<std::pair<at::Tensor, at::Tensor*>> handles_;
};

}  // namespace

ModulePtr TensorDictModule::Clone() const {
  // A torch::nn layer clones itself by drawing weights, and then replacing
  // them. Threads take turns, so that each puts back the generator's true
  // state.
  static auto* const mutex = new std::recursive_mutex;
  const std::scoped_lock lock(*mutex);
  const internal::ScopedSeed undisturbed(Rng(0));
  Copier copier;
  ModulePtr copy = copier.Copy(*this);
  copier.Fill(internal::TensorsByKey(*this));
  return copy;
}

}  // namespace tandem
