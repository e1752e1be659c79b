#include "tandem/trainers/sweep/comparison_page.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tandem/base/text.h"
#include "tandem/trainers/config/file_names.h"
#include "tandem/trainers/records/curves.h"
#include "tandem/trainers/records/html.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/records/text_files.h"

namespace tandem::internal {
namespace {

namespace fs = std::filesystem;

// The best so many settings have a colour and a band.
constexpr size_t kColoured = 8;
// So many more are grey lines in the charts of returns.
constexpr size_t kGrey = 100;
constexpr int64_t kStretches = 40;

std::string ColourOf(size_t rank) {
  return rank < kColoured ? absl::StrCat("c", rank) : "rest";
}

std::string Shortened(const std::string& text) {
  constexpr size_t kMost = 60;
  return text.size() > kMost ? Quoted(text) : text;
}

std::string Cell(std::string_view html) {
  return absl::StrCat("<td>", html, "</td>");
}

// To the run's own report, as a relative URL.
std::string LinkTo(const fs::path& run, const fs::path& page,
                   std::string_view text) {
  std::string url = "./";
  for (const char c :
       fs::proximate(run / kReportFile, fs::absolute(page).parent_path())
           .string()) {
    url += absl::ascii_isalnum(c) || c == '/' || c == '.'
               ? std::string(1, c)
               : absl::StrFormat("%%%02X", static_cast<uint8_t>(c));
  }
  return absl::StrCat(R"(<a href=")", url, R"(" title=")",
                      Escaped(run.string()), R"(">)", Escaped(text), "</a>");
}

std::string RankingTable(const Ranking& ranking, const fs::path& page) {
  std::string html =
      absl::StrCat("<div class=\"scroll\"><table>\n<tr><th>Rank</th><th>",
                   Escaped(ranking.metric), "</th><th>95% interval</th>");
  for (const std::string& key : ranking.keys)
    absl::StrAppend(&html, "<th>", Escaped(key), "</th>");
  html += "<th>By seed</th></tr>\n";
  for (size_t rank = 0; const Ranking::Setting& setting : ranking.settings) {
    const SampleMean& scores = setting.scores;
    absl::StrAppend(
        &html, "<tr>",
        Cell(absl::StrCat(R"(<i class="key )", ColourOf(rank), R"("></i>)",
                          scores.count > 0 ? absl::StrCat(rank + 1) : "-")),
        Cell(scores.count > 0 ? Rounded(scores.mean) : "-"),
        Cell(scores.count > 1
                 ? absl::StrCat(Rounded(scores.mean - scores.margin()), " to ",
                                Rounded(scores.mean + scores.margin()))
                 : "-"));
    ++rank;
    for (const std::string& value : setting.values)
      html += Cell(Escaped(Shortened(value)));
    html += Cell(absl::StrJoin(
        setting.members, ", ",
        [&](std::string* out, const Ranking::Member& member) {
          const char* without =
              member.run.error.empty() ? "no result" : "failed";
          *out += LinkTo(
              member.run.folder, page,
              absl::StrCat(member.seed, ": ",
                           member.score ? Rounded(*member.score) : without));
        }));
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string NoteOn(const ComparedRun& run, const std::string& text) {
  return text.empty() ? ""
                      : absl::StrCat(R"(<p class="note">)",
                                     Escaped(run.folder.filename().string()),
                                     ": ", Escaped(text), "</p>\n");
}

std::string Troubles(const Ranking& ranking) {
  std::string failures;
  std::string warnings;
  for (const ComparedRun& run : ranking.unstarted)
    failures += NoteOn(run, run.error);
  for (const Ranking::Setting& setting : ranking.settings) {
    for (const Ranking::Member& member : setting.members) {
      failures += NoteOn(member.run, member.run.error);
      for (const std::string& warning : member.warnings)
        warnings += NoteOn(member.run, warning);
    }
  }
  const auto section = [](const char* heading, const std::string& notes) {
    return notes.empty()
               ? ""
               : absl::StrCat("<h2>", heading, "</h2>\n<div class=\"scroll\">",
                              notes, "</div>\n");
  };
  return section("Failed runs", failures) + section("Warnings", warnings);
}

// For each metric, the mean over the seeds in a band from the lowest to the
// highest.
Curves OverSeeds(const Ranking::Setting& setting, double last_frames) {
  Curves all;
  for (const Ranking::Member& member : setting.members) {
    std::ifstream metrics(MetricsOfRun(member.run.folder));
    for (const auto& [name, curve] :
         ReadCurves(metrics, last_frames, kStretches)) {
      for (const auto& [stretch, point] : curve.ByStretch())
        all[name].Add(stretch, point.x, point.y);
    }
  }
  return all;
}

std::string ChartsAndTroubles(const Ranking& ranking) {
  double last_frames = 1;
  for (const Ranking::Setting& setting : ranking.settings) {
    for (const Ranking::Member& member : setting.members)
      last_frames = std::max(last_frames, static_cast<double>(member.frames));
  }
  const std::set<std::string> first = {"episode_return_mean",
                                       "eval_return_mean", ranking.metric};
  std::map<std::string, std::vector<Series>> charts;
  for (size_t rank = std::min(ranking.settings.size(), kColoured + kGrey);
       rank-- > 0;) {
    const Ranking::Setting& setting = ranking.settings[rank];
    for (const auto& [name, curve] : OverSeeds(setting, last_frames)) {
      if (rank < kColoured || first.contains(name)) {
        charts[name].push_back({curve.Points(), rank < kColoured,
                                ColourOf(rank), LabelOf(ranking, setting)});
      }
    }
  }
  std::string results;
  std::string others;
  for (const auto& [name, series] : charts) {
    if (name.starts_with("eval_return_ci_")) continue;
    (first.contains(name) ? results : others) +=
        Figure(name, LineChart(series, last_frames));
  }
  return FigureSection("Results", results) + Troubles(ranking) +
         FigureSection("Other metrics", others);
}

}  // namespace

std::string LabelOf(const Ranking& ranking, const Ranking::Setting& setting) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < ranking.keys.size(); ++i) {
    if (!setting.values[i].empty()) {
      parts.push_back(
          absl::StrCat(ranking.keys[i], "=", Shortened(setting.values[i])));
    }
  }
  return absl::StrJoin(parts, ", ");
}

absl::Status WriteComparison(const Ranking& ranking, const fs::path& file,
                             bool is_live) {
  size_t runs = ranking.unstarted.size();
  for (const Ranking::Setting& setting : ranking.settings)
    runs += setting.members.size();
  const auto counted = [](size_t count, const char* noun) {
    return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
  };
  const std::string title = absl::StrCat(
      counted(runs, "run"), " in ", counted(ranking.settings.size(), "setting"),
      is_live ? " so far" : "");
  return ReplaceText(
      file, absl::StrCat(
                PageStart(title, is_live),
                "<p>Settings are ranked by the mean of their seeds' last "
                "evaluations, ",
                ranking.lowest_first ? "lowest" : "highest",
                " first. Where two intervals overlap much, more seeds may "
                "reverse the order. A curve is the mean over seeds, by frames, "
                "in a band from the lowest seed to the highest. The first ",
                kColoured, " settings have colours.</p>\n",
                RankingTable(ranking, file), ChartsAndTroubles(ranking),
                "</html>\n"));
}

}  // namespace tandem::internal
