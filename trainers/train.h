#ifndef TANDEM_TRAINERS_TRAIN_H_
#define TANDEM_TRAINERS_TRAIN_H_

#include <functional>

#include "absl/status/status.h"
#include "tandem/base/args.h"

namespace tandem::internal {

// Carries out a whole run as its learner, and sets this process's kernel switch
// and thread count. A bad config is InvalidArgument, and is found before
// anything is written or started. Soon after `interrupted` returns true, the
// result is Cancelled.
absl::Status Train(const Args& config,
                   const std::function<bool()>& interrupted);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAIN_H_
