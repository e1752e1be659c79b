#include "tandem/base/paths.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace tandem::internal {
namespace {

// Takes NAME or {NAME} from the start of `text`, if one is there.
std::string TakeVariable(std::string_view& text) {
  std::string_view rest = text;
  const bool braced = absl::ConsumePrefix(&rest, "{");
  std::string name(rest.begin(), std::ranges::find_if_not(rest, [](char c) {
                     return absl::ascii_isalnum(c) || c == '_';
                   }));
  rest.remove_prefix(name.size());
  if (name.empty() || absl::ascii_isdigit(name[0]) ||
      (braced && !absl::ConsumePrefix(&rest, "}")))
    return "";
  text = rest;
  return name;
}

}  // namespace

std::string ReadPath(const Args& config, const std::string& name) {
  const std::string given = config.Get(name, "");
  const auto value_of = [&](const std::string& variable) {
    const char* value = std::getenv(variable.c_str());
    if (value == nullptr || *value == '\0') {
      config.Refuse(name, absl::StrCat("needs the variable ", variable,
                                       ", which is not set"));
    }
    return value;
  };
  std::string_view rest = given;
  std::string path;
  if (rest == "~" || rest.starts_with("~/")) {
    path = value_of("HOME");
    rest.remove_prefix(1);
  }
  const bool expands =
      std::ranges::any_of(config.Given(), [&](const Args::Entry& entry) {
        return entry.name == name && !entry.place.empty() &&
               entry.place != kCommandLine;
      });
  for (size_t dollar = 0;
       expands && (dollar = rest.find('$')) != std::string_view::npos;) {
    path += rest.substr(0, dollar);
    rest.remove_prefix(dollar + 1);
    const std::string variable = TakeVariable(rest);
    path += variable.empty() ? "$" : value_of(variable);
  }
  return absl::StrCat(path, rest);
}

}  // namespace tandem::internal
