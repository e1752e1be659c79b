#include <unistd.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/distributed/net/sockets.h"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/support/files.h"
#include "tandem/trainers/doctor/machine.h"

namespace tandem::test {
namespace {

using internal::Finding;
using testing::HasSubstr;

// By name. The exit status must agree with them.
std::map<std::string, nlohmann::json> Findings(Tandem& doctor) {
  const int status = doctor.Wait();
  const nlohmann::json report = nlohmann::json::parse(doctor.Stdout());
  std::map<std::string, nlohmann::json> findings;
  bool fit = true;
  for (const nlohmann::json& check : report.at("checks")) {
    findings[check.at("name")] = check;
    fit = fit && check.at("result") != "failed";
  }
  EXPECT_EQ(report.at("fit"), fit);
  EXPECT_EQ(status, fit ? 0 : 1);
  return findings;
}

TEST(Doctor, TriesAllThatADeviceHas) {
  for (const std::string device : {"cpu", "test"}) {
    Tandem doctor({"doctor", "--json", "--device", device});
    const auto findings = Findings(doctor);
    for (const char* name : {"devices", "ranks", "weights", "rates"})
      EXPECT_EQ(findings.at(name).at("result"), "ok") << findings.at(name);
    EXPECT_EQ(findings.at("capture").at("result"),
              device == "cpu" ? "skipped" : "ok");
  }
}

TEST(Doctor, GoesOnAfterAFailureAndGivesItsRemedy) {
  Tandem doctor({"doctor", "--device", "cpu", "--interface", "absent0"});
  EXPECT_EQ(doctor.Wait(), 1);
  EXPECT_THAT(
      doctor.Stdout(),
      testing::ContainsRegex(
          "failed +ranks .*absent0.*\n +remedy: .*\n(.*\n)*ok +weights"));
  EXPECT_EQ(Tandem({"doctor", "--device", "gpu"}).Wait(), 2);
}

TEST(Doctor, ChecksTheRanksOfALaunchedJob) {
  const auto [socket, address] =
      internal::ListeningSocket({.host = "127.0.0.1"}).value();
  close(socket);
  std::vector<std::unique_ptr<Tandem>> ranks;
  for (const std::string rank : {"0", "1"}) {
    ranks.push_back(std::make_unique<Tandem>(
        Words{"doctor", "--json", "--device", "cpu"}, NewFolder(),
        Words{"env", "WORLD_SIZE=2", "RANK=" + rank, "MASTER_ADDR=127.0.0.1",
              "MASTER_PORT=" + std::to_string(address.port)}));
  }
  for (const std::unique_ptr<Tandem>& rank : ranks) {
    const auto findings = Findings(*rank);
    EXPECT_THAT(findings.at("ranks").at("detail").get<std::string>(),
                HasSubstr("of 2: Gloo"));
    EXPECT_EQ(findings.at("weights").at("result"), "ok");
  }
}

TEST(Doctor, JudgesTheDriver) {
  using enum Finding::Result;
  const std::string old =
      "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19";
  const auto check = [](const internal::DriverFacts& facts,
                        Finding::Result result, const std::string& remedy) {
    const Finding finding = internal::CheckDriver(facts);
    EXPECT_EQ(finding.result, result) << finding.detail;
    EXPECT_THAT(finding.remedy, HasSubstr(remedy));
  };
  check({"", 13000, 0}, kSkipped, "");
  check({old, 0, 0}, kWarning, "TANDEM_CUDA=1");
  check({old, 13000, 0}, kFailed, "driver 580");
  check({old, 12060, 0}, kFailed, "CUDA_VISIBLE_DEVICES");
  check({old, 12060, 2}, kOk, "");
  EXPECT_EQ(internal::CheckDriver({old, 12060, 2}).detail,
            "driver 535.104.05 and CUDA 12.6");
  EXPECT_EQ(internal::CheckSharedMemory(NewFolder() / "absent", false).result,
            kFailed);
}

}  // namespace
}  // namespace tandem::test
