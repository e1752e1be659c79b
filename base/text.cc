#include "tandem/base/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

namespace tandem::internal {
namespace {

constexpr size_t kMaxShown = 120;
constexpr size_t kMaxListed = 32;

// Drops what std::from_chars does not know: a plus sign, and underscores
// between digits.
std::string Plain(std::string_view text) {
  if (!text.starts_with("+-")) absl::ConsumePrefix(&text, "+");
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool separator = text[i] == '_' && i > 0 && i + 1 < text.size() &&
                           absl::ascii_isdigit(text[i - 1]) &&
                           absl::ascii_isdigit(text[i + 1]);
    if (!separator) plain += text[i];
  }
  return plain;
}

template <typename T>
std::optional<T> ParseWhole(std::string_view text) {
  T value{};
  const auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size())
    return std::nullopt;
  return value;
}

template <typename T>
std::string Shortest(T value) {
  // Without an exponent where that is readable: some YAML readers take 1e-05
  // for a string.
  const bool fixed = std::abs(value) > 1e-13 && std::abs(value) < 1e15;
  const auto format =
      fixed ? std::chars_format::fixed : std::chars_format::general;
  std::array<char, 48> text{};
  char* end =
      std::to_chars(text.data(), text.data() + text.size(), value, format).ptr;
  return {text.data(), end};
}

std::string_view LastPart(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

// How far `name` is from `candidate`; a dotted name is also near one with the
// same last part. Nothing if the one is no likely slip for the other.
std::optional<size_t> Remoteness(std::string_view name,
                                 std::string_view candidate) {
  const std::string_view from = LastPart(name);
  const std::string_view to = LastPart(candidate);
  const size_t in_all = EditDistance(name, candidate);
  const size_t in_last = EditDistance(from, to);
  const size_t length = std::min(std::max(from.size(), to.size()), kMaxShown);
  if (in_all > 1 && in_last > length / 3) return std::nullopt;
  return std::min(in_all, 2 + 2 * in_last);
}

}  // namespace

std::optional<int64_t> ParseInteger(std::string_view text) {
  if (const auto exact = ParseWhole<int64_t>(Plain(text))) return exact;
  // From 2^53 on, a double no longer tells which integer was meant.
  const std::optional<double> number = ParseNumber(text);
  if (!number || std::abs(*number) >= 0x1p53 || *number != std::floor(*number))
    return std::nullopt;
  return static_cast<int64_t>(*number);
}

std::optional<double> ParseNumber(std::string_view text) {
  const std::string plain = Plain(text);
  if (absl::EqualsIgnoreCase(plain, ".inf"))
    return std::numeric_limits<double>::infinity();
  if (absl::EqualsIgnoreCase(plain, "-.inf"))
    return -std::numeric_limits<double>::infinity();
  const std::optional<double> number = ParseWhole<double>(plain);
  if (number && std::isnan(*number)) return std::nullopt;
  return number;
}

std::optional<bool> ParseBool(std::string_view text) {
  const std::string word = absl::AsciiStrToLower(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

std::string FormatNumber(double value) { return Shortest(value); }
std::string FormatNumber(float value) { return Shortest(value); }

std::string Rounded(double value) {
  const double size = std::abs(value);
  if (size == 0) return "0.0";
  if (std::isnan(size) || size < 1e-4 || size >= 1e12)
    return absl::StrFormat("%.3g", value);
  return absl::StrFormat(
      "%.*f", std::max(2 - static_cast<int>(std::floor(std::log10(size))), 1),
      value);
}

std::string Printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    if (absl::ascii_iscntrl(c)) {
      absl::StrAppend(&shown, "\\x", absl::Hex(c, absl::kZeroPad2));
    } else {
      shown += c;
    }
  }
  return shown;
}

std::string Quoted(std::string_view text) {
  return absl::StrCat("\"", Printable(text.substr(0, kMaxShown)),
                      text.size() > kMaxShown ? "...\"" : "\"");
}

size_t EditDistance(std::string_view a, std::string_view b) {
  const std::string from = absl::AsciiStrToLower(a.substr(0, kMaxShown));
  const std::string to = absl::AsciiStrToLower(b.substr(0, kMaxShown));
  std::vector edits(from.size() + 1, std::vector<size_t>(to.size() + 1));
  for (size_t i = 0; i <= from.size(); ++i) {
    for (size_t j = 0; j <= to.size(); ++j) {
      size_t& best = edits[i][j];
      if (i == 0 || j == 0) {
        best = i + j;
        continue;
      }
      best =
          std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                    edits[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] &&
          from[i - 2] == to[j - 1]) {
        best = std::min(best, edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits.back().back();
}

std::string DidYouMean(std::string_view name,
                       std::span<const std::string> candidates) {
  const std::string* nearest = nullptr;
  size_t least = std::numeric_limits<size_t>::max();
  for (const std::string& candidate : candidates) {
    const size_t remoteness = Remoteness(name, candidate).value_or(least);
    if (remoteness >= least) continue;
    least = remoteness;
    nearest = &candidate;
  }
  if (nearest == nullptr) return "";
  return absl::StrCat("; did you mean ", Quoted(*nearest), "?");
}

std::string Alternatives(std::string_view name,
                         std::span<const std::string> candidates) {
  std::string hint = DidYouMean(name, candidates);
  if (!hint.empty() || candidates.empty()) return hint;
  const size_t shown = std::min(candidates.size(), kMaxListed);
  hint = shown == 1 ? "; there is " : "; there are ";
  for (size_t i = 0; i < shown; ++i)
    absl::StrAppend(&hint, i == 0 ? "" : ", ", Quoted(candidates[i]));
  if (shown < candidates.size())
    absl::StrAppend(&hint, " and ", candidates.size() - shown, " more");
  return hint;
}

}  // namespace tandem::internal
