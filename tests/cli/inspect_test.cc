#include <cstdint>
#include <filesystem>
#include <string>

#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/tensordict/files.h"
#include "tandem/tests/cli/expect_failure.h"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {
namespace {

std::string Inspected(const TensorDict& data, Words flags) {
  const std::filesystem::path path = NewFolder();
  EXPECT_OK(Save(data, path));
  flags.insert(flags.begin(), {"inspect", path});
  Tandem program(flags);
  EXPECT_EQ(program.Wait(), 0) << program.Stderr();
  return program.Stdout();
}

TEST(InspectCommand, PrintsEachLeafsStatisticsAsJson) {
  const int64_t large = (int64_t{1} << 60) + 1;
  const TensorDict data(
      {{{"next", "reward"}, Counting({2, 50'000})},
       {"id", Longs({large, large + 2})},
       {"flag", Bools({1, 0})},
       {"none", Counting({2, 0})},
       {"bad", Floats({1, 0}).div(0)},
       {"team", LazyStack({TensorDict(),
                           TensorDict().Set("task", NonTensor("lift"))})}},
      {2});
  EXPECT_EQ(nlohmann::json::parse(Inspected(data, {"--json"})),
            nlohmann::json::parse(R"({"batch_size": [2], "leaves": [
    {"key": ["next", "reward"], "shape": [2, 50000], "dtype": "float32", "min": 0, "max": 99999, "mean": 49999.5},
    {"key": ["id"], "shape": [2], "dtype": "int64", "min": 1152921504606846977, "max": 1152921504606846979, "mean": 1.152921504606847e18},
    {"key": ["flag"], "shape": [2], "dtype": "bool", "min": 0, "max": 1, "mean": 0.5},
    {"key": ["none"], "shape": [2, 0], "dtype": "float32", "min": null, "max": null, "mean": null},
    {"key": ["bad"], "shape": [2], "dtype": "float32", "min": null, "max": null, "mean": null}],
    "non_tensors": [{"key": ["team", "1", "task"], "shape": [], "value": "lift"}]})"));
}

TEST(InspectCommand, PrintsATableInWhichKeysStayText) {
  EXPECT_EQ(
      Inspected(
          TensorDict({{"\x1b[2J", Floats({1, 2})}, {"tag", NonTensor(7)}}, {2}),
          {}),
      "batch size [2]\n"
      "key      shape  dtype    min  max  mean\n"
      "\\x1b[2J  [2]    float32  1    2    1.5\n"
      "tag: NonTensor [2] 7\n");
}

TEST(InspectCommand, NamesWhatItCannotRead) {
  ExpectFailure(Tandem({"inspect", "absent"}), 1, "cannot open absent");
  ExpectFailure(Tandem({"inspect", ShippedConfig("cartpole_ppo")}), 1,
                "cartpole_ppo.yaml: it is no consolidated TensorDict");
}

}  // namespace
}  // namespace tandem::test
