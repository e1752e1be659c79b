#include "tandem/tests/cli/tandem_program.h"

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"

namespace tandem::test {
namespace {

std::vector<nlohmann::json> Lines(const std::filesystem::path& path) {
  Words lines = absl::StrSplit(ReadFile(path), '\n');
  lines.pop_back();
  std::vector<nlohmann::json> records;
  records.reserve(lines.size());
  for (const std::string& line : lines)
    records.push_back(nlohmann::json::parse(line));
  return records;
}

}  // namespace

Words Joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Tandem::Tandem(const Words& arguments, const std::filesystem::path& folder,
               const Words& wrapper)
    : Process(Joined(Joined(wrapper, {std::filesystem::absolute(
                                         "tests/cli/tandem_with_mocks")}),
                     arguments),
              folder),
      folder_(folder) {}

std::string ShippedConfig(std::string_view name) {
  return std::filesystem::absolute(absl::StrCat("configs/", name, ".yaml"));
}

Training::Training(const Words& overrides, std::string_view config,
                   const Setting& setting)
    : Tandem(Joined({"train", ShippedConfig(config), "out=run"}, overrides),
             setting.folder, setting.wrapper) {}

void Training::AwaitAnUpdate() const {
  ASSERT_TRUE(Eventually([this] { return !Metrics().empty(); })) << Stderr();
}

nlohmann::json Training::Summary() {
  EXPECT_EQ(Wait(), 0) << Stderr();
  return nlohmann::json::parse(ReadFile(out() / "summary.json"));
}

std::vector<nlohmann::json> Training::Metrics() const {
  return Lines(out() / "metrics.jsonl");
}

std::vector<nlohmann::json> Training::Events(std::string_view name) const {
  std::vector<nlohmann::json> events = Lines(out() / "events.jsonl");
  std::erase_if(events, [&](const nlohmann::json& event) {
    return event.at("event").get<std::string>() != name;
  });
  return events;
}

nlohmann::json Training::AwaitEvent(std::string_view name,
                                    size_t earlier) const {
  EXPECT_TRUE(Eventually([&] { return Events(name).size() > earlier; }))
      << Stderr();
  return Events(name).at(earlier);
}

Words Brief(const Words& more) {
  return Joined({"total_frames=2e3", "unroll_length=32", "env.envs_per_shard=2",
                 "ppo.epochs=2", "ppo.minibatches=3", "eval.episodes=4"},
                more);
}

}  // namespace tandem::test
