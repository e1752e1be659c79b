#ifndef TANDEM_TRAINERS_RECORDS_CURVES_H_
#define TANDEM_TRAINERS_RECORDS_CURVES_H_

#include <cstdint>
#include <istream>
#include <map>
#include <string>
#include <vector>

#include "tandem/trainers/records/svg_chart.h"

namespace tandem::internal {

// One number of metrics.jsonl, in equal stretches of frames.
class Curve {
 public:
  void Add(int64_t stretch, double frames, double value);

  // By stretch: the mean of its values, with the least and the greatest.
  std::map<int64_t, Point> ByStretch() const;
  std::vector<Point> Points() const;
  double total() const;

 private:
  struct Stretch {
    Point sum;
    double count = 0;
  };

  std::map<int64_t, Stretch> stretches_;
};

// By name, without the counters. A line that is no JSON object is skipped.
using Curves = std::map<std::string, Curve>;
Curves ReadCurves(std::istream& metrics, double last_frames, int64_t stretches);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_CURVES_H_
