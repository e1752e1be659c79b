#include "tandem/trainers/records/report.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"
#include "tandem/trainers/records/svg_chart.h"

namespace tandem::internal {
namespace {

constexpr int64_t kMaxPoints = 250;
// Beyond this, a chart's arithmetic could overflow.
constexpr double kMaxValue = 1e100;

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2530; --soft: #566270; --rule: #dde2e8; --line: #1f66c1; }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ed; --soft: #a3adb9; --rule: #39414b; --line: #6fb0ff; } }
body { max-width: 76rem; margin: 2rem auto; padding: 0 1rem; color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h2 { margin-top: 2rem; border-bottom: 1px solid var(--rule); font-size: 1.15rem; }
dl { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; }
dt, p { color: var(--soft); }
dd { margin: 0; font-size: 1.1rem; }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(20rem, 100%), 1fr)); gap: 1rem; }
figure { margin: 0; }
text { fill: var(--soft); font-size: 11px; }
.grid { stroke: var(--rule); }
.line { fill: none; stroke: var(--line); stroke-width: 1.5; stroke-linejoin: round; }
.dot { fill: var(--line); }
pre { white-space: pre-wrap; }
</style>
)";

std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

// The mean of the lines in each equal stretch of the run.
class Curve {
 public:
  void Add(int64_t stretch, const Point& point) {
    auto& [sum, count] = stretches_[stretch];
    sum = {sum.x + point.x, sum.y + point.y};
    ++count;
  }

  std::vector<Point> Points() const {
    std::vector<Point> points;
    for (const auto& [sum, count] : stretches_ | std::views::values)
      points.push_back({sum.x / count, sum.y / count});
    return points;
  }

 private:
  std::map<int64_t, std::pair<Point, double>> stretches_;
};

std::map<std::string, Curve> ReadCurves(std::istream& metrics,
                                        double last_frames) {
  std::map<std::string, Curve> curves;
  for (std::string text; std::getline(metrics, text);) {
    const nlohmann::json line =
        nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!line.contains("frames") || !line["frames"].is_number()) continue;
    const double frames =
        std::clamp(line["frames"].get<double>(), 0.0, last_frames);
    for (const auto& [name, value] : line.items()) {
      if (!value.is_number() || std::abs(value.get<double>()) > kMaxValue)
        continue;
      curves[name].Add(
          static_cast<int64_t>(frames / last_frames * (kMaxPoints - 1)),
          {frames, value.get<double>()});
    }
  }
  for (const char* counter : {"update", "frames", "wall_s", "episodes"})
    curves.erase(counter);
  return curves;
}

// Takes those that it shows out of `curves`.
std::string Section(const char* heading, const std::vector<std::string>& names,
                    std::map<std::string, Curve>& curves, double last_frames) {
  std::string figures;
  for (const std::string& name : names) {
    const auto curve = curves.extract(name);
    if (curve.empty()) continue;
    absl::StrAppend(
        &figures, "<figure><figcaption>", Escaped(name), "</figcaption>",
        LineChart(curve.mapped().Points(), last_frames), "</figure>\n");
  }
  return figures.empty() ? ""
                         : absl::StrCat("<h2>", heading, "</h2>\n<section>\n",
                                        figures, "</section>\n");
}

}  // namespace

std::string RenderReport(const ReportParts& parts, std::istream& metrics) {
  std::string page =
      absl::StrCat(kHead, "<title>", Escaped(parts.title), "</title>\n<h1>",
                   Escaped(parts.title), "</h1>\n<dl>\n");
  for (const auto& [name, value] : parts.facts) {
    absl::StrAppend(&page, "<div><dt>", Escaped(name), "</dt><dd>",
                    Escaped(value), "</dd></div>\n");
  }
  absl::StrAppend(&page,
                  "</dl>\n<p>Each curve is over frames. A point is the mean of "
                  "the lines of metrics.jsonl near it.</p>\n");

  const double last = std::max(static_cast<double>(parts.frames), 1.0);
  std::map<std::string, Curve> curves = ReadCurves(metrics, last);
  page += Section("Episodes",
                  {"episode_return_mean", "episode_length_mean",
                   "eval_return_mean", "eval_return_std"},
                  curves, last);
  const auto starting = [&](std::initializer_list<std::string_view> prefixes) {
    std::vector<std::string> found;
    for (const std::string_view prefix : prefixes) {
      for (const std::string& name : curves | std::views::keys) {
        if (name.starts_with(prefix)) found.push_back(name);
      }
    }
    return found;
  };
  page += Section("Agents", starting({"info/return/", "eval_info/return/"}),
                  curves, last);
  // An ordinary environment may report a win rate too.
  if (curves.contains("self_play/rating")) {
    page +=
        Section("Self-play",
                starting({"self_play/", "info/win_rate", "info/draw_rate",
                          "info/opponent_return/", "eval_info/win_rate",
                          "eval_info/draw_rate", "eval_info/opponent_return/"}),
                curves, last);
  }
  page += Section("Environment info", starting({"eval_info/", "info/"}), curves,
                  last);
  const std::string time =
      Section("Time and lag",
              {"wait_s", "update_s", "communicate_s", "lag_mean", "lag_max"},
              curves, last);
  const auto names = curves | std::views::keys;
  page += Section("Learning", std::vector(names.begin(), names.end()), curves,
                  last);
  return absl::StrCat(page, time, "<h2>Config</h2>\n<pre>",
                      Escaped(parts.config_yaml), "</pre>\n</html>\n");
}

}  // namespace tandem::internal
