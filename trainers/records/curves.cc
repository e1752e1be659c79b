#include "tandem/trainers/records/curves.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "nlohmann/json.hpp"

namespace tandem::internal {

void Curve::Add(int64_t stretch, double frames, double value) {
  auto& [sum, count] = stretches_[stretch];
  if (count++ == 0) sum.low = sum.high = value;
  sum = {sum.x + frames, sum.y + value, std::min(sum.low, value),
         std::max(sum.high, value)};
}

std::map<int64_t, Point> Curve::ByStretch() const {
  std::map<int64_t, Point> points;
  for (const auto& [stretch, own] : stretches_) {
    points[stretch] = {own.sum.x / own.count, own.sum.y / own.count,
                       own.sum.low, own.sum.high};
  }
  return points;
}

std::vector<Point> Curve::Points() const {
  std::vector<Point> points;
  for (const auto& [stretch, point] : ByStretch()) points.push_back(point);
  return points;
}

double Curve::total() const {
  double sum = 0;
  for (const Stretch& own : stretches_ | std::views::values) sum += own.sum.y;
  return sum;
}

Curves ReadCurves(std::istream& metrics, double last_frames,
                  int64_t stretches) {
  // Beyond this, a chart's arithmetic could overflow.
  constexpr double kMaxValue = 1e100;
  Curves curves;
  for (std::string text; std::getline(metrics, text);) {
    const nlohmann::json line =
        nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    const auto has = [&](const char* name) {
      return line.contains(name) && line[name].is_number();
    };
    if (!has("frames")) continue;
    for (const auto& [name, value] : line.items()) {
      if (!value.is_number() || std::abs(value.get<double>()) > kMaxValue)
        continue;
      const bool is_earlier = name.starts_with("eval_") && has("eval_frames");
      const double frames =
          std::clamp(line[is_earlier ? "eval_frames" : "frames"].get<double>(),
                     0.0, last_frames);
      curves[name].Add(static_cast<int64_t>(frames / last_frames *
                                            static_cast<double>(stretches - 1)),
                       frames, value);
    }
  }
  for (const char* counter :
       {"update", "frames", "wall_s", "episodes", "eval_frames"})
    curves.erase(counter);
  return curves;
}

}  // namespace tandem::internal
