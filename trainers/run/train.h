#ifndef TANDEM_TRAINERS_RUN_TRAIN_H_
#define TANDEM_TRAINERS_RUN_TRAIN_H_

#include "absl/status/status.h"
#include "tandem/base/args.h"
#include "tandem/trainers/records/watcher.h"

namespace tandem::internal {

// Carries out a run as its learner, or under a launcher as one of them. It sets
// this process's kernel switch and thread count, and catches the signals of
// stop_signal.h. A bad config is InvalidArgument, and is found before anything
// is written. After a signal to any rank the result is Cancelled, and any other
// failure is Aborted.
absl::Status Train(const Args& config);

// The same in a process that is not Tandem's own, whose signals and allocator
// it leaves to the caller.
absl::Status TrainAsGuest(const Args& config, const Watcher& given);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RUN_TRAIN_H_
