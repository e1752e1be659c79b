#ifndef TANDEM_TRAINERS_RECORDS_REPORT_H_
#define TANDEM_TRAINERS_RECORDS_REPORT_H_

#include <cstdint>
#include <istream>
#include <string>
#include <utility>
#include <vector>

#include "tandem/trainers/records/time_use.h"

namespace tandem::internal {

// Names and values for the top of the page.
using ReportFacts = std::vector<std::pair<std::string, std::string>>;

struct ReportParts {
  std::string title;
  ReportFacts facts;
  int64_t frames = 0;
  std::string config_yaml;
  // Sentences that stand out.
  std::vector<std::string> notes;
  Topology topology;
  // A file beside the page, if there is one.
  std::string video;
  // Whether the page will be written again.
  bool is_live = false;
};

// A page without scripts, with a curve for each number in
// `metrics`, which has the lines of metrics.jsonl. Its size does not grow with
// their count. All given text stays text.
std::string RenderReport(const ReportParts& parts, std::istream& metrics);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_REPORT_H_
