#ifndef TANDEM_TRAINERS_RECORDS_WATCHER_H_
#define TANDEM_TRAINERS_RECORDS_WATCHER_H_

#include <filesystem>
#include <functional>
#include <memory>

#include "tandem/trainers/learners.h"
#include "tandem/trainers/records/progress.h"
#include "tandem/trainers/records/record.h"

namespace tandem::internal {

class MetricsServer;

// Whoever follows a run from within its process.
struct Watcher {
  struct Reply {
    // For the update's line of metrics.
    Metrics metrics;
    // The run ends here, as if it had reached total_frames.
    bool finish = false;
  };

  Screen screen;
  // Optional, and only for rank 0. It gets a line of metrics for that update
  // alone.
  std::function<Reply(const Record&)> on_update;
  // Optional. With it on rank 0, no rank returns before the folder has its
  // summary.
  std::function<void(const std::filesystem::path&)> on_folder;
  // Set by the trainer, for log.prometheus.
  std::shared_ptr<MetricsServer> metrics_server;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_WATCHER_H_
