// docs/config.md has every key that a run reads, with its default, and no
// other.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/text.h"
#include "tandem/tests/support/files.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/doctor/catalogue.h"

namespace tandem::internal {
namespace {

using Defaults = std::map<std::string, std::set<std::string>>;

std::vector<std::string> InBackticks(std::string_view cell) {
  const std::vector<std::string> pieces = absl::StrSplit(cell, '`');
  std::vector<std::string> quoted;
  for (size_t i = 1; i < pieces.size(); i += 2) quoted.push_back(pieces[i]);
  return quoted;
}

std::string Plain(const std::string& value) {
  const std::optional<double> number = ParseNumber(value);
  return number ? FormatNumber(*number) : value;
}

// A default in words, which depends on something else, gives no value.
Defaults Documented() {
  Defaults keys;
  const std::string page = test::ReadFile("docs/config.md");
  for (const std::string_view line : absl::StrSplit(page, '\n')) {
    const std::vector<std::string_view> cells = absl::StrSplit(line, '|');
    if (!line.starts_with("| `")) continue;
    for (const std::string& key : InBackticks(cells.at(1))) {
      std::set<std::string>& values = keys[key];
      for (const std::string& value : InBackticks(cells.at(2)))
        values.insert(Plain(value));
    }
  }
  return keys;
}

Defaults Read() {
  Defaults keys;
  for (const auto& [key, defaults] : Catalogue::OfThisProgram().keys) {
    std::set<std::string>& values = keys[key];
    for (const std::string& value : defaults) values.insert(Plain(value));
  }
  return keys;
}

TEST(ConfigReference, HasEveryKeyWithItsDefaultAndNoOther) {
  Defaults documented = Documented();
  Defaults read = Read();
  ASSERT_THAT(AlgorithmIds(),
              testing::ElementsAre("dqn", "impala", "ppo", "pqn", "r2d2", "sac",
                                   "td3"));
  // Each of the runs that were tried has named one.
  read["algorithm"] = {ReadSettings({{"env.id", "CartPole-v1"}}).algorithm};
  for (const auto& [key, values] : read) {
    const auto row = documented.extract(key);
    if (row.empty()) {
      ADD_FAILURE() << key << " is not documented";
    } else if (!row.mapped().empty()) {
      EXPECT_EQ(row.mapped(), values) << key;
    }
  }
  EXPECT_THAT(documented, testing::IsEmpty());
}

}  // namespace
}  // namespace tandem::internal
