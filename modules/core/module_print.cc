// How a TensorDictModule is printed.

#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tandem/modules/core/network.h"
#include "tandem/modules/module.h"

namespace tandem {
namespace {

std::string Listed(const std::vector<Key>& keys) {
  return absl::StrJoin(keys, ", ", [](std::string* out, const Key& key) {
    *out += c10::str(key);
  });
}

void PrintPart(std::ostream& out, const std::string& name,
               const std::string& text) {
  out << "\n  " << name << (name.empty() ? "" : ": ")
      << absl::StrReplaceAll(text, {{"\n", "\n  "}});
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const TensorDictModule& module) {
  out << module.name() << "(device=" << module.device() << ", in_keys=["
      << Listed(module.in_keys()) << "], out_keys=["
      << Listed(module.out_keys()) << (module.safe() ? "], safe)" : "])");
  for (const auto& [name, network] : internal::PartsOf(module).networks)
    PrintPart(out, name, internal::Describe(*network));
  for (const auto& [name, inner] : internal::PartsOf(module).modules)
    PrintPart(out, name, c10::str(*inner));
  return out;
}

}  // namespace tandem
