#include "tandem/base/process/child_link.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

constexpr double kGraceSeconds = 5;

}  // namespace

ChildLink::ChildLink(const Spawner& spawn)
    : ChildLink(Channel::Pair(), spawn) {}

ChildLink::ChildLink(std::pair<Channel, Channel> ends, const Spawner& spawn)
    : channel_(std::move(ends.first)),
      process_(OrThrow(spawn(ends.second.descriptor()))) {}

ChildLink::~ChildLink() {
  HangUp();
  process_->AwaitExit(grace_.value_or(Deadline(0)));
}

void ChildLink::HangUp() {
  channel_.Close();
  if (!grace_) grace_.emplace(kGraceSeconds);
}

void ChildLink::Send(std::string_view request, double timeout_s) {
  timeout_s_ = timeout_s;
  const bool late =
      channel_.Send(request, Deadline(timeout_s)) == Channel::Result::kLate;
  patience_ = Patience(late ? 0 : timeout_s);
}

std::string ChildLink::Receive() {
  std::string message;
  // A process that the child has forked may keep the channel open after it.
  Channel::Result result = Channel::Result::kLate;
  for (bool last = false; result == Channel::Result::kLate && !last;) {
    result = channel_.Receive(message, Deadline(Patience::kAskEverySeconds));
    last = result == Channel::Result::kLate &&
           (patience_.RanOut() || process_->Poll());
  }
  waited_s_ += patience_.SpentSeconds();
  if (result != Channel::Result::kDone || message.empty()) {
    std::string cause =
        absl::StrCat("it did not answer within ", timeout_s_, " s");
    if (result != Channel::Result::kLate || process_->Poll()) {
      process_->AwaitExit(Deadline(kGraceSeconds));
      cause = "its process " + process_->Poll().value_or("stopped answering");
    }
    process_->Kill();
    channel_.Close();
    throw StatusError(absl::StatusCode::kUnavailable, cause);
  }
  const auto answer = static_cast<Answer>(message.front());
  message.erase(0, 1);
  if (answer == Answer::kBadOption) throw ArgError(message);
  if (answer == Answer::kDataLoss)
    throw StatusError(absl::StatusCode::kDataLoss, message);
  if (answer != Answer::kDone)
    throw StatusError(absl::StatusCode::kAborted, message);
  return message;
}

}  // namespace tandem::internal
