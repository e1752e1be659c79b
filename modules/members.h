// What lets Tandem clone a torch::nn module of your own, and call it with other
// parameters.

#ifndef TANDEM_MODULES_MEMBERS_H_
#define TANDEM_MODULES_MEMBERS_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <typeinfo>
#include <vector>

namespace torch::nn {
class Module;
}  // namespace torch::nn

namespace tandem {
class TensorDictModule;
}  // namespace tandem

// Lists, inside the class, every member that holds a registered parameter,
// buffer or submodule, or a vector, array, map or optional of them; an
// AnyModule has to go into a Sequential. The class must be copyable. This also
// gives it a `clone`.
//
//   struct Scaled : torch::nn::Module {
//     TANDEM_MEMBERS(layer, scale);
//     torch::nn::Linear layer = register_module("layer", ...);
//     at::Tensor scale = register_parameter("scale", ...);
//   };
//
// A member that is left out gives an error. Not so a raw pointer, a lambda that
// captures `this`, or another object that holds the tensors: in a clone, those
// still lead to the original.
// NOLINTBEGIN(google-default-arguments, misc-non-private-member-*)
#define TANDEM_MEMBERS(...)                                                    \
  std::shared_ptr<::torch::nn::Module> clone(                                  \
      const std::optional<at::Device>& device = std::nullopt) const override { \
    return ::tandem::internal::CloneDeclared(*this, device);                   \
  }                                                                            \
  ::tandem::internal::Members TandemMembers() {                                \
    return ::tandem::internal::MembersOf(__VA_ARGS__);                         \
  }                                                                            \
  ::tandem::internal::Declaration tandem_declaration_ {                        \
    this, [](auto& self) { return self.TandemMembers(); }                      \
  }
// NOLINTEND(google-default-arguments, misc-non-private-member-*)

namespace tandem::internal {

using NetworkPtr = std::shared_ptr<torch::nn::Module>;

// From each original to its copy.
using NetworkCopies = std::map<const torch::nn::Module*, NetworkPtr>;

// The members of one module.
struct Members {
  std::vector<at::Tensor*> tensors;
  // Each points a member at the copy of the submodule that it holds.
  std::vector<std::function<void(const NetworkCopies&)>> layers;
};

inline void AddMember(Members& members, at::Tensor& tensor) {
  members.tensors.push_back(&tensor);
}

template <typename Member>
void AddMember(Members& members, Member& member) {
  if constexpr (requires { member->named_parameters(); }) {
    if constexpr (requires { member.is_empty(); }) {
      if (member.is_empty()) return;
    }
    members.layers.emplace_back([&member](const NetworkCopies& copies) {
      using Held = std::remove_pointer_t<decltype(member.get())>;
      const auto found = copies.find(member.get());
      if (found != copies.end()) {
        member = Member(std::static_pointer_cast<Held>(found->second));
        return;
      }
      TORCH_CHECK(member.get() == nullptr || (member->parameters().empty() &&
                                              member->buffers().empty()),
                  "TANDEM_MEMBERS lists a ", member->name(),
                  " that is not registered; pass it to register_module");
    });
  } else if constexpr (requires { member.has_value(); }) {
    if (member.has_value()) AddMember(members, *member);
  } else if constexpr (requires { member.second; }) {
    AddMember(members, member.second);
  } else {
    static_assert(
        requires { member.begin(); },
        "TANDEM_MEMBERS takes tensors, modules, and containers of them");
    for (auto& item : member) AddMember(members, item);
  }
}

template <typename... Listed>
Members MembersOf(Listed&... listed) {
  Members members;
  (AddMember(members, listed), ...);
  return members;
}

using MembersFunction = std::function<Members(torch::nn::Module&)>;

// Thread-safe.
void DeclareMembers(const std::type_info& type, MembersFunction function);

template <typename Class, typename List>
void DeclareMembers(List list) {
  DeclareMembers(typeid(Class), [list](torch::nn::Module& module) {
    return list(static_cast<Class&>(module));
  });
}

// Declares a class's members when the first of its objects is made.
struct Declaration {
  template <typename Class, typename List>
  Declaration(Class* /*object*/, List list) {
    [[maybe_unused]] static const bool once =
        (DeclareMembers<Class>(list), true);
  }
};

// `shallow` calls the copy constructor of `declared`.
NetworkPtr CloneDeclared(const torch::nn::Module& source,
                         const std::type_info& declared,
                         const std::function<NetworkPtr()>& shallow,
                         std::optional<at::Device> device);

template <typename Class>
NetworkPtr CloneDeclared(const Class& source,
                         std::optional<at::Device> device) {
  return CloneDeclared(
      source, typeid(Class), [&] { return std::make_shared<Class>(source); },
      device);
}

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MEMBERS_H_
