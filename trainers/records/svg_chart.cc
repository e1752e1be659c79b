#include "tandem/trainers/records/svg_chart.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tandem/trainers/records/html.h"

namespace tandem::internal {
namespace {

constexpr double kWidth = 380;
constexpr double kHeight = 200;
constexpr double kLeft = 60;
constexpr double kRight = kWidth - 16;
constexpr double kTop = 10;
constexpr double kBottom = kHeight - 24;
// With more, the dots would only thicken the line.
constexpr size_t kMaxDots = 40;

// 1, 2 or 5 times a power of ten, which cuts `span` into at most five parts.
double TickStep(double span) {
  const double unit = std::pow(10, std::floor(std::log10(span / 5)));
  for (const double times : {1, 2, 5}) {
    if (span / (times * unit) <= 5) return times * unit;
  }
  return 10 * unit;
}

// With at most four digits, and k, M or G for large ones.
std::string ShortNumber(double value) {
  for (const auto& [size, letter] :
       {std::pair(1e9, "G"), {1e6, "M"}, {1e3, "k"}}) {
    if (std::abs(value) >= 10 * size && std::abs(value) < 1e13)
      return absl::StrFormat("%.4g%s", value / size, letter);
  }
  return absl::StrFormat("%.4g", value);
}

// `place` gives a point's coordinates in the picture.
std::string Drawn(const Series& series,
                  const std::function<Point(double, double)>& place) {
  std::string line;
  std::string upper;
  std::string lower;
  std::string dots;
  const auto text = [&](double x, double y) {
    const Point at = place(x, y);
    return absl::StrFormat("%.1f,%.1f ", at.x, at.y);
  };
  for (const auto& [x, y, low, high] : series.points) {
    line += text(x, y);
    upper += text(x, high);
    lower.insert(0, text(x, low));
    if (series.points.size() <= kMaxDots) {
      absl::StrAppendFormat(
          &dots, R"(<circle class="dot" cx="%.1f" cy="%.1f" r="2.5"/>)",
          place(x, y).x, place(x, y).y);
    }
  }
  return absl::StrCat(
      R"(<g class=")", series.colour, R"(">)",
      series.label.empty() ? ""
                           : "<title>" + Escaped(series.label) + "</title>",
      series.has_band ? absl::StrCat(R"(<polygon class="band" points=")", upper,
                                     lower, R"("/>)")
                      : "",
      dots, R"(<polyline class="line" points=")", line, R"("/></g>)");
}

}  // namespace

std::string LineChart(std::span<const Series> all, double last_x) {
  std::vector<double> heights;
  for (const Series& series : all) {
    for (const Point& point : series.points) {
      heights.push_back(point.y);
      if (series.has_band)
        heights.insert(heights.end(), {point.low, point.high});
    }
  }
  const auto [least, most] = std::ranges::minmax(heights);
  // Four digits must tell the ticks apart.
  const double size = std::max(std::abs(least), std::abs(most));
  const double step =
      TickStep(std::max(most - least, size < 1e-30 ? 1 : size / 100));
  const double first_tick = std::floor(least / step);
  const auto parts =
      static_cast<int>(std::max(std::ceil(most / step) - first_tick, 1.0));
  const auto across = [&](double x) {
    return std::lerp(kLeft, kRight, x / last_x);
  };
  const auto down = [&](double y) {
    return std::lerp(kBottom, kTop, (y / step - first_tick) / parts);
  };

  std::string svg = absl::StrFormat(R"(<svg viewBox="0 0 %g %g" role="img">)",
                                    kWidth, kHeight);
  for (int i = 0; i <= parts; ++i) {
    const double tick = (first_tick + i) * step + 0.0;
    absl::StrAppendFormat(
        &svg,
        R"(<path class="grid" d="M%g %.1fH%g"/><text x="%g" y="%.1f" text-anchor="end">%s</text>)",
        kLeft, down(tick), kRight, kLeft - 6, down(tick) + 4,
        ShortNumber(tick));
  }
  const double x_step = std::max(TickStep(last_x), 1.0);
  for (int i = 0; i * x_step <= last_x; ++i) {
    absl::StrAppendFormat(
        &svg, R"(<text x="%.1f" y="%g" text-anchor="middle">%s</text>)",
        across(i * x_step), kHeight - 6, ShortNumber(i * x_step));
  }
  for (const Series& series : all) {
    svg += Drawn(series,
                 [&](double x, double y) { return Point{across(x), down(y)}; });
  }
  return svg + "</svg>";
}

}  // namespace tandem::internal
