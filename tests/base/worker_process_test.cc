#include "tandem/base/process/worker_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/at_startup.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/trainers/records/text_files.h"

namespace tandem::internal {
namespace {

using test::Eventually;
using Arguments = std::span<const std::string>;

absl::Status WriteText(Arguments arguments) {
  test::WriteFile(arguments[0], arguments[1]);
  return absl::OkStatus();
}

absl::Status Sleep(Arguments /*arguments*/) {
  std::this_thread::sleep_for(std::chrono::minutes(5));
  return absl::OkStatus();
}

// Starts a worker of its own, and writes down which.
absl::Status Spawn(Arguments arguments) {
  const auto child = WorkerProcess::Spawn("sleep", {});
  if (!child.ok()) return child.status();
  test::WriteFile(arguments[0], std::to_string((*child)->pid()));
  return Sleep({});
}

TANDEM_INTERNAL_AT_STARTUP(RegisterWorker("write", WriteText));
TANDEM_INTERNAL_AT_STARTUP(RegisterWorker("sleep", Sleep));
TANDEM_INTERNAL_AT_STARTUP(RegisterWorker("spawn", Spawn));

// Runs before `main`, so before tandem::Init.
const absl::Status kSpawnedTooEarly =
    WorkerProcess::Spawn("sleep", {}).status();

std::string EndOf(WorkerProcess& worker) {
  EXPECT_TRUE(Eventually([&] { return worker.Poll().has_value(); }));
  return worker.Poll().value_or("");
}

TEST(WorkerProcess, NeedsInit) {
  EXPECT_TRUE(test::Failed(kSpawnedTooEarly,
                           absl::StatusCode::kFailedPrecondition,
                           "call tandem::Init"));
}

TEST(WorkerProcess, GetsItsArgumentsAsTheyAre) {
  const std::string file = test::NewFolder() / "a file";
  const auto worker = WorkerProcess::Spawn("write", {file, "$HOME 'x'"});
  ASSERT_OK(worker);
  EXPECT_EQ(EndOf(**worker), "exited with status 0");
  EXPECT_EQ(test::ReadFile(file), "$HOME 'x'");
}

TEST(WorkerProcess, SaysHowItEnded) {
  const auto unknown = WorkerProcess::Spawn("no such role", {});
  const auto sleeper = WorkerProcess::Spawn("sleep", {});
  ASSERT_OK(unknown);
  ASSERT_OK(sleeper);
  EXPECT_EQ(EndOf(**unknown), "exited with status 1");
  EXPECT_EQ((*sleeper)->Poll(), std::nullopt);
  (*sleeper)->Kill();
  EXPECT_THAT(EndOf(**sleeper), testing::HasSubstr("signal 9"));
}

TEST(WorkerProcess, DiesWithAParentThatIsKilled) {
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);  // The orphan becomes ours.
  const std::string file = test::NewFolder() / "pid";
  const auto parent = WorkerProcess::Spawn("spawn", {file});
  ASSERT_OK(parent);
  ASSERT_TRUE(Eventually([&] { return !test::ReadFile(file).empty(); }));
  const pid_t orphan = std::stoi(test::ReadFile(file));
  (*parent)->Kill();
  EXPECT_TRUE(
      Eventually([&] { return waitpid(orphan, nullptr, WNOHANG) == orphan; }));
}

}  // namespace
}  // namespace tandem::internal
