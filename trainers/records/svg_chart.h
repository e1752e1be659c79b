#ifndef TANDEM_TRAINERS_RECORDS_SVG_CHART_H_
#define TANDEM_TRAINERS_RECORDS_SVG_CHART_H_

#include <span>
#include <string>
#include <vector>

namespace tandem::internal {

struct Point {
  double x = 0;
  double y = 0;
  // The ends of a band.
  double low = y;
  double high = y;
};

struct Series {
  // Finite, in the order of x, and at least one.
  std::vector<Point> points;
  bool has_band = false;
  // A class of the page's, for its colour.
  std::string colour = "c0";
  // Text, which is shown under the pointer.
  std::string label;
};

// An <svg> element with at least one series, from 0 to `last_x`. Later ones lie
// on top. The page styles the classes "grid", "line", "band" and "dot".
std::string LineChart(std::span<const Series> all, double last_x);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_SVG_CHART_H_
