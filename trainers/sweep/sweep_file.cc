#include "tandem/trainers/sweep/sweep_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "tandem/base/args.h"
#include "tandem/base/checksum.h"
#include "tandem/base/files/file.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/encoding/json.h"
#include "tandem/trainers/config/file_names.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/records/text_files.h"

namespace tandem::internal {
namespace {

constexpr const char* kSweepFile = "sweep.json";
constexpr int64_t kSweepVersion = 1;
constexpr std::array kStateNames = {"waiting", "running", "finished", "failed"};

// A number, a flag or a list if the text spells one.
nlohmann::ordered_json AsJsonValue(const std::string& text) {
  if (const std::optional<double> number = ParseNumber(text);
      number && std::isfinite(*number)) {
    const std::optional<int64_t> whole = ParseInteger(text);
    return whole ? nlohmann::ordered_json(*whole)
                 : nlohmann::ordered_json(*number);
  }
  const nlohmann::ordered_json parsed =
      nlohmann::ordered_json::parse(text, nullptr, /*allow_exceptions=*/false);
  return parsed.is_boolean() || parsed.is_array()
             ? parsed
             : nlohmann::ordered_json(text);
}

std::vector<nlohmann::json> RunsListed(const std::filesystem::path& folder) {
  std::vector<nlohmann::json> listed;
  for (const nlohmann::json& run :
       ReadJsonObject(folder / kSweepFile)
           .value("runs", nlohmann::json::array())) {
    if (run.contains("name") && run["name"].is_string()) listed.push_back(run);
  }
  return listed;
}

}  // namespace

std::string NameOfChoice(const SweepValues& choice) {
  // So the order of the keys on the command line does not matter.
  const std::map<std::string, std::string> sorted(choice.begin(), choice.end());
  const std::string whole =
      absl::StrJoin(sorted, ",", absl::PairFormatter("="));
  constexpr size_t kMaxLength = 120;
  std::string name = whole.substr(0, kMaxLength);
  std::ranges::replace_if(
      name,
      [](char c) {
        return !absl::ascii_isalnum(c) && !absl::StrContains("=,._-+", c);
      },
      '_');
  return name == whole ? name : absl::StrFormat("%s-%08x", name, Crc32c(whole));
}

void KeepFinishedRuns(const std::filesystem::path& folder,
                      std::span<SweepRun> runs) {
  const nlohmann::json version =
      ReadJsonObject(folder / kSweepFile)["format_version"];
  if (version.is_number() && version != kSweepVersion) {
    throw ArgError(Quoted(folder.string()) +
                   " holds a sweep of a later format than this build reads");
  }
  for (const char* name : {kSweepFile, kReportFile}) {
    if (version.is_null() && std::filesystem::exists(folder / name)) {
      throw ArgError(absl::StrCat("a sweep would overwrite ",
                                  Quoted((folder / name).string()),
                                  "; move it, or choose another folder"));
    }
  }
  std::map<std::string, nlohmann::json> finished;
  for (nlohmann::json& run : RunsListed(folder)) {
    if (run["state"] == "finished")
      finished[run["name"]] = run["config_crc32c"];
  }
  for (SweepRun& run : runs) {
    if (finished[run.name] == run.config_crc32c &&
        std::filesystem::exists(SummaryOfRun(folder / run.name)))
      run.state = SweepRun::State::kFinished;
  }
}

void WriteSweepFile(const std::filesystem::path& folder,
                    std::span<const SweepRun> runs) {
  nlohmann::ordered_json all = {{"format_version", kSweepVersion},
                                {"runs", nlohmann::ordered_json::array()}};
  for (const SweepRun& run : runs) {
    nlohmann::ordered_json values = nlohmann::ordered_json::object();
    for (const auto& [key, value] : run.values)
      values[key] = AsJsonValue(value);
    const std::filesystem::path path =
        std::filesystem::absolute(folder / run.name).lexically_normal();
    nlohmann::json summary = run.state == SweepRun::State::kFinished
                                 ? ReadJsonObject(SummaryOfRun(path))
                                 : nlohmann::json::object();
    all["runs"].push_back(
        {{"path", path.string()},
         {"name", run.name},
         {"values", values},
         {"state", kStateNames.at(static_cast<size_t>(run.state))},
         {"eval_return_mean", summary["eval_return_mean"]},
         {"eval_info", summary["eval_info"]},
         {"warnings", summary.value("warnings", nlohmann::json::array())},
         {"error", run.error},
         {"config_crc32c", run.config_crc32c}});
  }
  OrThrow(ReplaceText(folder / kSweepFile, JsonText(all, 1)));
}

std::vector<std::filesystem::path> RunsIn(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / kSweepFile)) return {folder};
  std::vector<std::filesystem::path> runs;
  // An earlier command may have had other values, which the file no longer
  // lists.
  for (const std::string& name : File::Open(folder).List()) {
    if (std::filesystem::is_directory(folder / name) &&
        std::filesystem::exists(ConfigOfRun(folder / name)))
      runs.push_back(folder / name);
  }
  return runs;
}

}  // namespace tandem::internal
