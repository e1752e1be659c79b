#include "tandem/trainers/doctor/doctor.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"
#include "tandem/base/at_startup.h"
#include "tandem/base/deadline.h"
#include "tandem/base/process/worker_process.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/trainers/doctor/machine.h"
#include "tandem/trainers/doctor/trials.h"

namespace tandem::internal {
namespace {

constexpr std::string_view kTrialRole = "doctor";
constexpr double kDoctorSeconds = 55;
// Loading CUDA's libraries on a fresh machine can take most of this.
constexpr double kTrialSeconds = 25;
constexpr std::array kResultNames = {"ok", "warning", "failed", "skipped"};

nlohmann::ordered_json AsJson(std::string_view name, const Finding& finding) {
  return {{"name", name},
          {"result", kResultNames.at(static_cast<size_t>(finding.result))},
          {"detail", Printable(finding.detail)},
          {"remedy", finding.remedy}};
}

absl::Status TrialMain(std::span<const std::string> arguments) {
  const TrialOptions setting = {arguments[1], arguments[2], arguments[3]};
  const Trial& trial = *std::ranges::find(Trials(), arguments[0], &Trial::name);
  // A short run's progress is no finding.
  if (std::freopen("/dev/null", "w", stdout) == nullptr ||
      (trial.name == "weights" &&
       std::freopen("/dev/null", "w", stderr) == nullptr))
    return absl::InternalError("cannot open /dev/null");
  Finding finding;
  try {
    finding = trial.run(setting);
  } catch (...) {
    finding = {Finding::Result::kFailed,
               std::string(StatusOfCurrentException().message()),
               std::string(trial.remedy)};
  }
  std::ofstream(setting.scratch / trial.name) << AsJson(trial.name, finding);
  return absl::OkStatus();
}

TANDEM_INTERNAL_AT_STARTUP(RegisterWorker(kTrialRole, TrialMain));

nlohmann::ordered_json RunTrial(const Trial& trial, const TrialOptions& setting,
                                double seconds) {
  const std::unique_ptr<WorkerProcess> child = OrThrow(
      WorkerProcess::Spawn(kTrialRole, {std::string(trial.name), setting.device,
                                        setting.interface, setting.scratch}));
  child->AwaitExit(Deadline(seconds));
  nlohmann::ordered_json said =
      nlohmann::ordered_json::parse(std::ifstream(setting.scratch / trial.name),
                                    nullptr, /*allow_exceptions=*/false);
  if (said.is_object()) return said;
  return AsJson(trial.name, {Finding::Result::kFailed,
                             "it " + child->Poll().value_or(absl::StrFormat(
                                         "did not end within %.0f s", seconds)),
                             std::string(trial.remedy)});
}

std::string LinesOf(const nlohmann::ordered_json& finding) {
  const std::string remedy = finding.at("remedy");
  return absl::StrFormat(
      "%-8s %-9s %s\n%s", finding.at("result").get<std::string>(),
      finding.at("name").get<std::string>(),
      finding.at("detail").get<std::string>(),
      remedy.empty() ? "" : absl::StrFormat("%19s%s\n", "remedy: ", remedy));
}

}  // namespace

bool RunDoctor(const DoctorOptions& options, std::ostream& out) {
  const Stopwatch watch;
  const DriverFacts driver = ReadDriverFacts();
  std::string device = options.device;
  if (device.empty()) device = driver.visible_gpus > 0 ? "cuda" : "cpu";
  const bool has_gpu = !FindDevice(device).is_cpu();
  std::string scratch =
      std::filesystem::temp_directory_path() / "tandem-doctor-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr)
    OrThrow(absl::ErrnoToStatus(errno, "cannot make " + scratch));
  const absl::Cleanup tidy = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(scratch, ignored);
  };

  bool fit = true;
  nlohmann::ordered_json all;
  const auto tell = [&](const nlohmann::ordered_json& finding) {
    fit = fit && finding.at("result") != "failed";
    all.push_back(finding);
    if (!options.json) out << LinesOf(finding) << std::flush;
  };
  tell(AsJson("driver", CheckDriver(driver)));
  tell(AsJson("/dev/shm", CheckSharedMemory("/dev/shm", has_gpu)));
  tell(AsJson("limits", CheckLimits()));
  for (const Trial& trial : Trials()) {
    const double left =
        std::min(kTrialSeconds, kDoctorSeconds - watch.Seconds());
    tell(left < 1
             ? AsJson(trial.name,
                      {Finding::Result::kSkipped, "no time was left"})
             : RunTrial(trial, {device, options.interface, scratch}, left));
  }
  if (options.json)
    out << nlohmann::ordered_json({{"fit", fit}, {"checks", all}}) << '\n';
  return fit;
}

}  // namespace tandem::internal
