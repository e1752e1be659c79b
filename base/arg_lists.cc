#include "tandem/base/arg_lists.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"

namespace tandem::internal {

std::vector<Args> ListOfSections(const Args& args, std::string_view name,
                                 std::string_view noun,
                                 std::string_view example, size_t most) {
  std::vector<Args> sections;
  for (;;) {
    const std::string item = absl::StrCat(name, ".", sections.size());
    const Args section = args.Section(item);
    if (section.Given().empty()) {
      if (std::ranges::count(args.Given(), item, &Args::Entry::name) == 0)
        break;
      args.Refuse(item, absl::StrCat("must be a ", noun, " such as ", example));
    }
    if (sections.size() == most) {
      section.Refuse(
          section.Given().front().name,
          absl::StrCat("is past the limit of ", most, " ", noun, "s"));
    }
    sections.push_back(section);
  }
  if (sections.empty() && !args.GetTexts(name).empty()) {
    args.Refuse(
        name, absl::StrCat("must be a list of ", noun, "s such as ", example));
  }
  return sections;
}

}  // namespace tandem::internal
