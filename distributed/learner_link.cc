#include "tandem/distributed/learner_link.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

// Between telling the learner that this process is stuck and ending it.
constexpr double kLastWordsSeconds = 1;

}  // namespace

LearnerLink::LearnerLink(const Address& learner, double patience_s,
                         HelloMessage hello)
    : hello_(std::move(hello)) {
  transport_.Connect(learner, patience_s);
  transport_.Start();
}

std::optional<Message> LearnerLink::Receive() {
  std::unique_lock lock(mutex_);
  watched_.reset();
  changed_.wait(lock, [this] { return ended_ || !inbox_.empty(); });
  if (ended_) return std::nullopt;
  Message message = std::move(inbox_.front());
  inbox_.pop_front();
  return message;
}

void LearnerLink::Send(const Message& message, bool wait) {
  std::function<void()> on_sent;
  if (wait) {
    on_sent = [this] {
      const std::scoped_lock lock(mutex_);
      flushed_ = true;
      changed_.notify_all();
    };
  }
  transport_.Post([this, frame = SealMessage(message), on_sent] {
    transport_.Send(connection_, frame, on_sent);
  });
  if (!wait) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [this] { return ended_ || std::exchange(flushed_, false); });
}

absl::Status LearnerLink::outcome() const {
  const std::scoped_lock lock(mutex_);
  return outcome_;
}

void LearnerLink::Watch(std::string doing, double limit_s) {
  const std::scoped_lock lock(mutex_);
  watched_ = Task{.doing = std::move(doing), .limit_s = limit_s};
}

void LearnerLink::OnOpen(ConnectionId id) {
  connection_ = id;
  transport_.Trust(id, Transport::kUntrustedTimeoutSeconds);
  transport_.Send(id, SealMessage(hello_));
}

void LearnerLink::OnFrame(ConnectionId id, uint16_t type, std::string payload) {
  absl::StatusOr<Message> message = ParseMessage(type, payload);
  if (!message.ok()) {
    End(Annotate(message.status(), "from the learner"));
  } else if (const auto* goodbye = std::get_if<GoodbyeMessage>(&*message)) {
    End(goodbye->error.empty()
            ? absl::OkStatus()
            : absl::AbortedError("the learner hung up: " + goodbye->error));
  } else {
    if (const auto* job = std::get_if<JobMessage>(&*message))
      transport_.Trust(id, job->timeout_s);
    const std::scoped_lock lock(mutex_);
    inbox_.push_back(*std::move(message));
    changed_.notify_all();
  }
}

void LearnerLink::OnClose(ConnectionId /*id*/, const absl::Status& reason) {
  End(connection_ == 0 ? reason : Annotate(reason, "lost the learner"));
}

void LearnerLink::OnTick() {
  std::unique_lock lock(mutex_);
  if (!watched_) return;
  watched_->stalled_s = progressed_.exchange(false)
                            ? 0
                            : watched_->stalled_s + Transport::kTickSeconds;
  const Task task = *watched_;
  lock.unlock();
  if (task.stalled_s <= task.limit_s) return;
  const std::string complaint =
      absl::StrCat("stuck for ", task.limit_s, " s ", task.doing);
  transport_.Send(connection_, SealMessage(GoodbyeMessage{complaint}));
  End(absl::DeadlineExceededError(complaint));
  if (task.stalled_s <= task.limit_s + kLastWordsSeconds) return;
  std::fprintf(stderr, "tandem: %s\n", complaint.c_str());
  std::_Exit(1);
}

void LearnerLink::End(const absl::Status& outcome) {
  transport_.Close(connection_);
  const std::scoped_lock lock(mutex_);
  if (!ended_.exchange(true)) outcome_ = outcome;
  changed_.notify_all();
}

}  // namespace tandem::internal
