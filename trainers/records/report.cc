#include "tandem/trainers/records/report.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tandem/trainers/records/curves.h"
#include "tandem/trainers/records/html.h"

namespace tandem::internal {
namespace {

constexpr int64_t kMaxPoints = 250;

std::string Note(std::string_view text) {
  return absl::StrCat(R"(<p class="note">)", Escaped(text), "</p>\n");
}

// Draws each curve once.
class Charts {
 public:
  Charts(std::istream& metrics, int64_t frames)
      : last_frames_(std::max(static_cast<double>(frames), 1.0)),
        curves_(ReadCurves(metrics, last_frames_, kMaxPoints)) {}

  bool Has(const std::string& name) const { return curves_.contains(name); }
  double Total(const std::string& name) const {
    return Has(name) ? curves_.at(name).total() : 0;
  }

  // Those whose names start so.
  std::string Starting(std::initializer_list<std::string_view> prefixes) {
    std::string figures;
    for (const std::string_view prefix : prefixes) {
      for (auto next = curves_.begin(); next != curves_.end();) {
        const std::string name = (next++)->first;
        if (name.starts_with(prefix)) {
          figures +=
              Drawn(name, {.points = curves_.extract(name).mapped().Points()});
        }
      }
    }
    return figures;
  }

  // With a band from the least of one curve to the greatest of another.
  std::string WithBand(const std::string& name, const std::string& low,
                       const std::string& high, std::string_view meaning) {
    if (!Has(name) || !Has(low) || !Has(high)) return Starting({name});
    const std::map<int64_t, Point> lows =
        curves_.extract(low).mapped().ByStretch();
    const std::map<int64_t, Point> highs =
        curves_.extract(high).mapped().ByStretch();
    Series series = {.has_band = true};
    for (const auto& [stretch, point] :
         curves_.extract(name).mapped().ByStretch()) {
      series.points.push_back(
          {point.x, point.y,
           lows.contains(stretch) ? lows.at(stretch).low : point.y,
           highs.contains(stretch) ? highs.at(stretch).high : point.y});
    }
    return Drawn(absl::StrCat(name, ", ", meaning), series);
  }

 private:
  std::string Drawn(std::string_view caption, const Series& series) const {
    return Figure(caption, LineChart({&series, 1}, last_frames_));
  }

  double last_frames_;
  Curves curves_;
};

std::string TimeSection(Charts& charts, const Topology& topology) {
  const TimeUse time = {charts.Total("wait_s"), charts.Total("update_s"),
                        charts.Total("communicate_s"),
                        charts.Total("evaluate_s")};
  const std::string figures =
      charts.Starting({"wait_s", "update_s", "communicate_s", "evaluate_s",
                       "lag_mean", "lag_max"});
  if (!(time.total_s() > 0))
    return FigureSection("Where the time goes", figures);
  std::string bar;
  std::string legend;
  for (int colour = 0;
       const auto& [name, seconds] :
       {std::pair(topology.has_actors ? "Waiting for actors" : "Collecting",
                  time.wait_s),
        {"Updating", time.update_s},
        {"Communicating", time.communicate_s},
        {"Evaluating", time.evaluate_s}}) {
    const double percent = 100 * seconds / time.total_s();
    absl::StrAppendFormat(&bar, R"(<i class="c%d" style="width: %.2f%%"></i>)",
                          colour, percent);
    absl::StrAppendFormat(
        &legend,
        R"(<div><dt><i class="key c%d"></i>%s</dt><dd>%.0f%%</dd></div>)",
        colour++, name, percent);
  }
  const std::optional<std::string> hint = IdleHint(time, topology);
  return absl::StrCat("<h2>Where the time goes</h2>\n<div class=\"bar\">", bar,
                      "</div>\n<dl>", legend, "</dl>\n",
                      hint ? Note(*hint) : "", "<section>\n", figures,
                      "</section>\n");
}

std::string VideoFigure(const std::string& file) {
  if (file.empty()) return "";
  return Figure("An episode of the final policy",
                file.ends_with(".gif")
                    ? absl::StrCat(R"(<img alt="The episode" src=")",
                                   Escaped(file), R"(">)")
                    : absl::StrCat(R"(<video controls muted src=")",
                                   Escaped(file), R"("></video>)"));
}

}  // namespace

std::string RenderReport(const ReportParts& parts, std::istream& metrics) {
  std::string page = PageStart(parts.title, parts.is_live) + "<dl>\n";
  for (const auto& [name, value] : parts.facts) {
    absl::StrAppend(&page, "<div><dt>", Escaped(name), "</dt><dd>",
                    Escaped(value), "</dd></div>\n");
  }
  page += "</dl>\n";
  for (const std::string& note : parts.notes) page += Note(note);
  page +=
      "<p>Each curve is over frames. A point is the mean of the lines of "
      "metrics.jsonl near it.</p>\n";

  Charts charts(metrics, parts.frames);
  std::string episodes =
      charts.WithBand("episode_return_mean", "episode_return_min",
                      "episode_return_max", "from worst to best");
  episodes += charts.WithBand("eval_return_mean", "eval_return_ci_low",
                              "eval_return_ci_high", "with its 95% interval");
  episodes += charts.Starting({"episode_", "eval_return_", "curriculum/"});
  page += FigureSection("Episodes", episodes + VideoFigure(parts.video));
  page += FigureSection("Agents",
                        charts.Starting({"info/return/", "eval_info/return/"}));
  // An ordinary environment may report a win rate too.
  if (charts.Has("self_play/rating")) {
    page += FigureSection(
        "Self-play",
        charts.Starting({"self_play/", "info/win_rate", "info/draw_rate",
                         "info/opponent_return/", "eval_info/win_rate",
                         "eval_info/draw_rate", "eval_info/opponent_return/"}));
  }
  page += FigureSection("Environment info",
                        charts.Starting({"eval_info/", "info/"}));
  const std::string time = TimeSection(charts, parts.topology);
  page +=
      FigureSection("Learning", charts.Starting({"explained_variance", ""}));
  return absl::StrCat(page, time, "<h2>Config</h2>\n<pre>",
                      Escaped(parts.config_yaml), "</pre>\n</html>\n");
}

}  // namespace tandem::internal
