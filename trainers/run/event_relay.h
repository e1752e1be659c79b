#ifndef TANDEM_TRAINERS_RUN_EVENT_RELAY_H_
#define TANDEM_TRAINERS_RUN_EVENT_RELAY_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/collective/group.h"

namespace tandem::internal {

// Brings the events of every rank to rank 0 as they happen. With several ranks,
// each gets the field "rank". Thread-safe.
class EventRelay {
 public:
  // Only rank 0's `on_event` is called, on a thread of its own: those that send
  // events also send heartbeats, and must not wait for a disk. `group` must
  // outlive this.
  EventRelay(Group& group, std::function<void(const Event&)> on_event);
  EventRelay(const EventRelay&) = delete;
  EventRelay& operator=(const EventRelay&) = delete;
  ~EventRelay();

  void Send(Event event);

  // Blocks until the events that are here have been passed on.
  void Flush();

 private:
  void Queue(Event event);
  void Work();

  Group& group_;
  std::function<void(const Event&)> on_event_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Event>
      events_;         // Guarded by mutex_. The first is being passed on.
  bool over_ = false;  // Guarded by mutex_.
  std::thread thread_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RUN_EVENT_RELAY_H_
