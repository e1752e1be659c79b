#ifndef TANDEM_TRAINERS_RECORDS_SVG_CHART_H_
#define TANDEM_TRAINERS_RECORDS_SVG_CHART_H_

#include <span>
#include <string>

namespace tandem::internal {

struct Point {
  double x = 0;
  double y = 0;
};

// An <svg> element with one line, from 0 to `last_x`. The points are finite, in
// the order of x, and at least one. The page styles the classes "grid", "line"
// and "dot".
std::string LineChart(std::span<const Point> points, double last_x);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_SVG_CHART_H_
