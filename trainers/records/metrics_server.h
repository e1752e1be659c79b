#ifndef TANDEM_TRAINERS_RECORDS_METRICS_SERVER_H_
#define TANDEM_TRAINERS_RECORDS_METRICS_SERVER_H_

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "tandem/distributed/net/page_server.h"
#include "tandem/trainers/records/record.h"

namespace tandem::internal {

// Serves a learner's newest metrics in Prometheus' text format, and its health.
// docs/training.md lists the pages and the names. Thread-safe.
class MetricsServer {
 public:
  // Throws if it cannot listen there.
  explicit MetricsServer(const Address& address)
      : server_(address,
                [this](std::string_view path) { return PageAt(path); }) {}

  const Address& address() const { return server_.address(); }

  // Takes the numbers in it. One that is NaN keeps its last value.
  void Set(const Record& metrics);

  // It is polled for each request until it is replaced. Null is healthy.
  void SetHealth(std::function<absl::Status()> health);

 private:
  PageServer::Page PageAt(std::string_view path);

  std::mutex mutex_;  // Guards the next two.
  std::map<std::string, double> values_;
  std::function<absl::Status()> health_;
  PageServer server_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_METRICS_SERVER_H_
