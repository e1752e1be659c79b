// Reading what people type, and repeating it safely in messages.

#ifndef TANDEM_BASE_TEXT_H_
#define TANDEM_BASE_TEXT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tandem::internal {

// Accepts any spelling of a whole number that fits: 1000000, 1_000_000,
// 1e6, 2.5e3, 10.0.
std::optional<int64_t> ParseInteger(std::string_view text);

// Accepts decimal numbers as above, and infinities (inf, -.inf). Refuses NaN
// and overflow.
std::optional<double> ParseNumber(std::string_view text);

// Accepts true, false, yes, no, on and off, in any case.
std::optional<bool> ParseBool(std::string_view text);

// The shortest text that reads back as the same value.
std::string FormatNumber(double value);
std::string FormatNumber(float value);

// For people: at least three significant digits and one decimal, as in 0.0400,
// 0.955 and 500.0.
std::string Rounded(double value);

// Replaces control characters with escapes, so that the text cannot steer a
// terminal.
std::string Printable(std::string_view text);

// Printable, cut to a length that suits a message, and in double quotes.
std::string Quoted(std::string_view text);

// The number of edits, ignoring case, that turn one name into the other.
size_t EditDistance(std::string_view a, std::string_view b);

// `; did you mean "NEAREST"?`, or nothing if no candidate is like `name`.
std::string DidYouMean(std::string_view name,
                       std::span<const std::string> candidates);

// Likewise, but if none is like it: `; there are "A", "B"`, up to 32 of them.
std::string Alternatives(std::string_view name,
                         std::span<const std::string> candidates);

}  // namespace tandem::internal

#endif  // TANDEM_BASE_TEXT_H_
