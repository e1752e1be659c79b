#ifndef TANDEM_TESTS_SUPPORT_DEVICE_PENDING_COPIES_H_
#define TANDEM_TESTS_SUPPORT_DEVICE_PENDING_COPIES_H_

#include <c10/core/Stream.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <utility>

namespace tandem::test {

// The test device's copies that have been asked for and not yet made.
// Thread-safe.
class PendingCopies {
 public:
  // The work of one stream up to a moment.
  struct Mark {
    c10::Stream stream;
    int64_t number;

    bool Covers(const Mark& other) const {
      return stream == other.stream && number >= other.number;
    }
  };

  static PendingCopies& Get() {
    static auto* const copies = new PendingCopies;
    return *copies;
  }

  // One to the host is complete only once the host has waited.
  void Add(c10::Stream stream, bool to_host, std::function<void()> copy) {
    const std::scoped_lock lock(mutex_);
    copies_.push_back({{stream, ++added_}, to_host, std::move(copy)});
  }

  int64_t Count() {
    const std::scoped_lock lock(mutex_);
    return std::ssize(copies_);
  }

  Mark Now(c10::Stream stream) {
    const std::scoped_lock lock(mutex_);
    return {stream, added_};
  }

  bool Reached(const Mark& mark) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::none_of(
        copies_, [&](const Copy& copy) { return mark.Covers(copy.mark); });
  }

  void Complete(const Mark& mark, bool host_waits) {
    const std::scoped_lock lock(mutex_);
    const auto is_due = [&](const Copy& copy) {
      return mark.Covers(copy.mark) && (host_waits || !copy.to_host);
    };
    for (const Copy& copy : copies_) {
      if (is_due(copy)) copy.make();
    }
    copies_.remove_if(is_due);
  }

  void Complete(c10::Stream stream, bool host_waits) {
    Complete(Now(stream), host_waits);
  }

 private:
  struct Copy {
    Mark mark;
    bool to_host;
    std::function<void()> make;
  };

  std::mutex mutex_;
  std::list<Copy> copies_;  // Guarded by mutex_.
  int64_t added_ = 0;       // Guarded by mutex_.
};

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_DEVICE_PENDING_COPIES_H_
