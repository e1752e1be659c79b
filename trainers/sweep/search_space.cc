#include "tandem/trainers/sweep/search_space.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "tandem/base/args.h"
#include "tandem/base/checksum.h"
#include "tandem/base/rng.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

struct Dimension {
  std::string key;
  // Without any, it is drawn from a range.
  std::vector<std::string> values;
  double low = 0;
  double high = 0;
  bool logarithmic = false;

  std::string Draw(Rng rng) const {
    if (!values.empty()) return values[rng.Integer(0, std::ssize(values) - 1)];
    const double share = rng.UniformDouble();
    return absl::StrFormat("%.4g", logarithmic
                                       ? low * std::pow(high / low, share)
                                       : std::lerp(low, high, share));
  }
};

[[noreturn]] void RefuseVaried(std::string_view typed,
                               std::string_view reason) {
  throw ArgError(absl::StrCat("cannot vary ", Quoted(typed), ": ", reason));
}

void CheckCount(double runs) {
  if (runs > kMaxSweepRuns) {
    throw ArgError(
        absl::StrCat("a sweep may have at most ", kMaxSweepRuns, " runs"));
  }
}

// At the commas that are in no brackets.
std::vector<std::string> SplitOutside(std::string_view text) {
  std::vector<std::string> parts(1);
  for (int depth = 0; const char c : text) {
    depth += static_cast<int>(c == '[' || c == '{' || c == '(') -
             static_cast<int>(c == ']' || c == '}' || c == ')');
    if (c == ',' && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back().push_back(c);
    }
  }
  for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
  return parts;
}

void ReadRange(std::string_view typed, std::string_view text,
               Dimension& dimension) {
  dimension.logarithmic = text.starts_with("log(");
  text.remove_prefix(text.find('(') + 1);
  const std::vector<std::string> ends =
      SplitOutside(text.substr(0, text.size() - 1));
  dimension.low = ParseNumber(ends.front()).value_or(NAN);
  dimension.high = ParseNumber(ends.back()).value_or(NAN);
  if (!text.ends_with(')') || ends.size() != 2 ||
      !std::isfinite(dimension.high - dimension.low) ||
      dimension.low >= dimension.high ||
      (dimension.logarithmic && dimension.low <= 0)) {
    RefuseVaried(
        typed, "a range needs two rising numbers, which for log are positive");
  }
}

Dimension ReadDimension(const std::string& typed) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(typed, absl::MaxSplits('=', 1));
  Dimension dimension;
  dimension.key = absl::StripAsciiWhitespace(parts.first);
  const std::string_view text = absl::StripAsciiWhitespace(parts.second);
  if (dimension.key.empty() || text.empty())
    RefuseVaried(typed, "it must be KEY=A,B,C");
  if (dimension.key == "out" || dimension.key == "resume")
    RefuseVaried(typed, "the sweep sets that key itself");
  if (text.starts_with("log(") || text.starts_with("uniform(")) {
    ReadRange(typed, text, dimension);
    return dimension;
  }
  for (const std::string& value : SplitOutside(text)) {
    if (value.empty()) RefuseVaried(typed, "one of its values is empty");
    const std::pair<std::string, std::string> ends =
        absl::StrSplit(value, absl::MaxSplits("..", 1));
    const std::optional<int64_t> first = ParseInteger(ends.first);
    const std::optional<int64_t> last = ParseInteger(ends.second);
    if (!first || !last) {
      dimension.values.push_back(value);
      continue;
    }
    if (*last < *first) RefuseVaried(typed, "a range must rise");
    CheckCount(static_cast<double>(*last) - static_cast<double>(*first) +
               static_cast<double>(dimension.values.size()));
    for (int64_t i = 0; i <= *last - *first; ++i)
      dimension.values.push_back(absl::StrCat(*first + i));
  }
  return dimension;
}

}  // namespace

std::vector<SweepValues> ChoicesOf(std::span<const std::string> varied,
                                   int64_t samples) {
  CheckCount(static_cast<double>(samples));
  std::vector<SweepValues> choices(std::max<int64_t>(samples, 1));
  // For each of those, its number among the samples.
  std::vector<uint64_t> draws(choices.size());
  std::iota(draws.begin(), draws.end(), 0);
  for (const std::string& typed : varied) {
    const Dimension dimension = ReadDimension(typed);
    if (std::ranges::count(choices.front(), dimension.key,
                           &SweepValues::value_type::first) > 0)
      RefuseVaried(typed, "that key is varied already");
    const bool is_drawn = samples > 0 && dimension.key != "seed";
    if (!is_drawn && dimension.values.empty()) {
      RefuseVaried(typed, samples > 0
                              ? "seeds must be listed"
                              : "a range needs a number of samples to draw");
    }
    if (!is_drawn)
      CheckCount(static_cast<double>(choices.size() * dimension.values.size()));
    std::vector<SweepValues> longer;
    std::vector<uint64_t> longer_draws;
    for (size_t i = 0; i < choices.size(); ++i) {
      for (const std::string& value :
           is_drawn ? std::vector{dimension.Draw(
                          Rng(draws[i]).Fork(Crc32c(dimension.key)))}
                    : dimension.values) {
        longer.emplace_back(choices[i]).emplace_back(dimension.key, value);
        longer_draws.push_back(draws[i]);
      }
    }
    choices = std::move(longer);
    draws = std::move(longer_draws);
  }
  std::set<SweepValues> seen;
  std::erase_if(choices, [&](const SweepValues& choice) {
    return !seen.insert(choice).second;
  });
  return choices;
}

}  // namespace tandem::internal
