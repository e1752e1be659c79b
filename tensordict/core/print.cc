#include <algorithm>
#include <cstddef>
#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {
namespace {

constexpr size_t kMaxShownMembers = 8;

void Print(std::ostream& out, const TensorDict& data,
           const std::string& indent) {
  out << (data.is_lazy() ? "LazyStack" : "TensorDict")
      << "(batch_size=" << data.batch_size();
  if (const std::vector<std::string> names = data.names();
      !std::ranges::all_of(names, &std::string::empty)) {
    out << ", names=[" << internal::Printable(absl::StrJoin(names, ", "))
        << ']';
  }
  if (data.is_lazy()) out << ", stack_dim=" << data.stack_dim();
  out << ", device=" << internal::DeviceName(data.device())
      << (data.locked() ? ", locked" : "") << ") {";

  std::vector<TensorDict::Entry> shown;
  if (!data.is_lazy()) shown = data.Entries();
  for (const TensorDict& member : data.members()) {
    if (shown.size() < kMaxShownMembers)
      shown.push_back({std::to_string(shown.size()), member});
  }
  for (const auto& [name, value] : shown) {
    out << '\n' << indent << "  " << internal::Printable(name) << ": ";
    if (const at::Tensor* tensor = value.tensor()) {
      out << internal::DtypeName(tensor->scalar_type()) << ' '
          << tensor->sizes() << " on " << tensor->device();
    } else if (value.nested() != nullptr) {
      Print(out, *value.nested(), indent + "  ");
    } else {
      out << *value.non_tensor();
    }
  }
  if (data.members().size() > kMaxShownMembers)
    out << '\n' << indent << "  ...";
  out << (shown.empty() ? "" : "\n" + indent) << '}';
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const TensorDict& data) {
  Print(out, data, "");
  return out;
}

}  // namespace tandem
