#ifndef TANDEM_MODULES_CORE_TORCH_MEMBERS_H_
#define TANDEM_MODULES_CORE_TORCH_MEMBERS_H_

#include <map>
#include <typeindex>

#include "tandem/modules/members.h"

namespace tandem::internal {

// What TANDEM_MEMBERS would say of the tensors in libtorch's own layers, which
// can clone themselves.
std::map<std::type_index, MembersFunction> TorchMembers();

// For the types whose tensors have no members, and whose own `clone` throws.
// Null for any other.
NetworkPtr CloneIfBare(const torch::nn::Module& source);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_TORCH_MEMBERS_H_
