#include "tandem/trainers/run/event_relay.h"

#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "tandem/base/bytes.h"
#include "tandem/distributed/collective/monitor.h"

namespace tandem::internal {
namespace {

std::string Encoded(const Event& event) {
  ByteWriter out;
  out.WriteString(event.name);
  for (const auto& [name, value] : event.fields) {
    out.WriteString(name);
    const auto* number = std::get_if<int64_t>(&value);
    out.Write(number != nullptr);
    number != nullptr ? out.Write(*number)
                      : out.WriteString(std::get<std::string>(value));
  }
  return std::move(out).Finish();
}

Event Decoded(std::string_view bytes) {
  ByteReader in(bytes);
  Event event = {.name = std::string(in.ReadString())};
  while (in.remaining() > 0) {
    const std::string_view name = in.ReadString();
    event.fields.emplace_back(name, in.ReadBool()
                                        ? Event::Value(in.Read<int64_t>())
                                        : std::string(in.ReadString()));
  }
  return event;
}

}  // namespace

EventRelay::EventRelay(Group& group, std::function<void(const Event&)> on_event)
    : group_(group),
      on_event_(std::move(on_event)),
      thread_([this] { Work(); }) {
  if (group_.size() > 1) {
    MonitorOf(group_)->OnReport(
        [this](std::string_view bytes) { Queue(Decoded(bytes)); });
  }
}

EventRelay::~EventRelay() {
  if (group_.size() > 1) MonitorOf(group_)->OnReport(nullptr);
  {
    const std::scoped_lock lock(mutex_);
    over_ = true;
    changed_.notify_all();
  }
  thread_.join();
}

void EventRelay::Send(Event event) {
  if (group_.size() > 1) event.fields.emplace_back("rank", group_.rank());
  group_.rank() == 0 ? Queue(std::move(event))
                     : MonitorOf(group_)->Report(Encoded(event));
}

void EventRelay::Flush() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return events_.empty(); });
}

void EventRelay::Queue(Event event) {
  constexpr size_t kMaxQueued = size_t{1} << 18;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return events_.size() < kMaxQueued; });
  events_.push_back(std::move(event));
  changed_.notify_all();
}

void EventRelay::Work() {
  for (std::unique_lock lock(mutex_);;
       events_.pop_front(), changed_.notify_all()) {
    changed_.wait(lock, [this] { return over_ || !events_.empty(); });
    if (events_.empty()) return;
    const Event event = std::move(events_.front());
    lock.unlock();
    on_event_(event);
    lock.lock();
  }
}

}  // namespace tandem::internal
