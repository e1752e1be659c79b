#include "tandem/base/process/watchdog.h"

#include <functional>
#include <mutex>
#include <string>
#include <utility>

namespace tandem::internal {

Watchdog::Watchdog(double limit_s,
                   std::function<void(const std::string&)> on_stuck)
    : limit_s_(limit_s) {
  if (limit_s <= 0) return;
  ticker_.emplace(Patience::kAskEverySeconds,
                  [this, on_stuck = std::move(on_stuck)] {
                    std::unique_lock lock(mutex_);
                    if (!patience_ || !patience_->RanOut())
                      return Patience::kAskEverySeconds;
                    const std::string doing = doing_;
                    lock.unlock();
                    on_stuck(doing);
                    return Ticker::kStop;
                  });
}

void Watchdog::Begin(std::string doing) {
  const std::scoped_lock lock(mutex_);
  doing_ = std::move(doing);
  patience_.emplace(limit_s_);
}

}  // namespace tandem::internal
