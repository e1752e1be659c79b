#include "tandem/base/child_link.h"

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

constexpr double kGraceSeconds = 2;
constexpr double kWatchSeconds = 0.05;

}  // namespace

ChildLink::ChildLink(
    const std::function<absl::StatusOr<std::unique_ptr<WorkerProcess>>(int)>&
        spawn)
    : ChildLink(Channel::Pair(), spawn) {}

ChildLink::ChildLink(
    std::pair<Channel, Channel> ends,
    const std::function<absl::StatusOr<std::unique_ptr<WorkerProcess>>(int)>&
        spawn)
    : channel_(std::move(ends.first)) {
  absl::StatusOr<std::unique_ptr<WorkerProcess>> process =
      spawn(ends.second.descriptor());
  if (!process.ok()) {
    throw StatusError(process.status().code(),
                      std::string(process.status().message()));
  }
  process_ = *std::move(process);
}

ChildLink::~ChildLink() {
  HangUp();
  AwaitExit(grace_.value_or(Deadline(0)));
}

void ChildLink::HangUp() {
  channel_.Close();
  if (!grace_) grace_.emplace(kGraceSeconds);
}

void ChildLink::Send(std::string_view request, double timeout_s) {
  timeout_s_ = timeout_s;
  deadline_ = Deadline(timeout_s);
  channel_.Send(request, deadline_);
}

std::string ChildLink::Receive() {
  std::string message;
  // A process that the child has forked may keep the channel open after it.
  Channel::Result result = Channel::Result::kLate;
  for (bool last = false; result == Channel::Result::kLate && !last;) {
    result = channel_.Receive(message, Deadline(kWatchSeconds));
    last = result == Channel::Result::kLate &&
           (deadline_.Passed() || process_->Poll());
  }
  if (result != Channel::Result::kDone || message.empty()) {
    std::string cause =
        absl::StrCat("it did not answer within ", timeout_s_, " s");
    if (result != Channel::Result::kLate || process_->Poll()) {
      AwaitExit(Deadline(kGraceSeconds));
      cause = "its process " + process_->Poll().value_or("stopped answering");
    }
    process_->Kill();
    channel_.Close();
    throw StatusError(absl::StatusCode::kUnavailable, cause);
  }
  const auto answer = static_cast<Answer>(message.front());
  message.erase(0, 1);
  if (answer == Answer::kBadOption) throw ArgError(message);
  if (answer != Answer::kDone)
    throw StatusError(absl::StatusCode::kAborted, message);
  return message;
}

void ChildLink::AwaitExit(const Deadline& deadline) {
  while (!process_->Poll() && !deadline.Passed())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace tandem::internal
