#include "tandem/trainers/records/metrics_server.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

// A name that Prometheus would not take becomes a label.
std::string Exposition(const std::map<std::string, double>& values) {
  std::string named;
  std::string labelled;
  for (const auto& [name, value] : values) {
    const std::string number = absl::StrFormat(" %.17g\n", value);
    if (name != "metric" && std::ranges::all_of(name, [](char c) {
          return absl::ascii_isalnum(c) || c == '_';
        })) {
      absl::StrAppend(&named, "# TYPE tandem_", name, " gauge\ntandem_", name,
                      number);
    } else {
      absl::StrAppend(&labelled, "tandem_metric{name=\"",
                      absl::StrReplaceAll(Printable(name),
                                          {{"\\", "\\\\"}, {"\"", "\\\""}}),
                      "\"}", number);
    }
  }
  return labelled.empty()
             ? named
             : absl::StrCat(named, "# TYPE tandem_metric gauge\n", labelled);
}

}  // namespace

void MetricsServer::Set(const Record& metrics) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, value] : metrics) {
    if (const auto* count = std::get_if<int64_t>(&value))
      values_[name] = static_cast<double>(*count);
    if (const auto* real = std::get_if<double>(&value);
        real != nullptr && !std::isnan(*real))
      values_[name] = *real;
  }
}

void MetricsServer::SetHealth(std::function<absl::Status()> health) {
  const std::scoped_lock lock(mutex_);
  health_ = std::move(health);
}

PageServer::Page MetricsServer::PageAt(std::string_view path) {
  const std::scoped_lock lock(mutex_);
  const absl::Status health = health_ ? health_() : absl::OkStatus();
  if (path == "/healthz") {
    if (health.ok()) return {.text = "ok\n"};
    return {503, Printable(health.message()) + "\n"};
  }
  if (path != "/metrics") return {404, "there are /metrics and /healthz\n"};
  values_["healthy"] = health.ok() ? 1 : 0;
  return {.text = Exposition(values_)};
}

}  // namespace tandem::internal
