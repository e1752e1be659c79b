// What the report and the page that compares runs share.

#ifndef TANDEM_TRAINERS_RECORDS_HTML_H_
#define TANDEM_TRAINERS_RECORDS_HTML_H_

#include <string>
#include <string_view>

namespace tandem::internal {

std::string Escaped(std::string_view text);

// Up to the heading. The page can run no script, and load nothing but pictures
// and videos from beside it. With `reloads`, a browser does so every ten
// seconds.
std::string PageStart(std::string_view title, bool reloads);

// A heading over a grid of figures; nothing without any.
std::string FigureSection(std::string_view heading, std::string_view figures);
// The caption is text.
std::string Figure(std::string_view caption, std::string_view html);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_HTML_H_
