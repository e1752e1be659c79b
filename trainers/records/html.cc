#include "tandem/trainers/records/html.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace tandem::internal {
namespace {

// The classes c0 to c7 choose a series' colour, and "rest" a grey.
constexpr const char* kPageHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src 'self' file:; media-src 'self' file:">
<style>
:root { color-scheme: light dark; --ink: #1c2530; --soft: #566270; --rule: #dde2e8; --line: #2f7ad6; }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ed; --soft: #a3adb9; --rule: #39414b; } }
.c1 { --line: #e07b00; } .c2 { --line: #1a9e6e; } .c3 { --line: #d6404e; } .c4 { --line: #9467bd; }
.c5 { --line: #a0703c; } .c6 { --line: #dd6fbf; } .c7 { --line: #17b0c4; } .rest { --line: #8a939e66; }
body { max-width: 76rem; margin: 2rem auto; padding: 0 1rem; color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h2 { margin-top: 2rem; border-bottom: 1px solid var(--rule); font-size: 1.15rem; }
dl { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; }
dt, p, th { color: var(--soft); }
dd { margin: 0; font-size: 1.1rem; }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(20rem, 100%), 1fr)); gap: 1rem; }
figure { margin: 0; }
img, video { max-width: 100%; }
text { fill: var(--soft); font-size: 11px; }
.grid { stroke: var(--rule); }
.line { fill: none; stroke: var(--line); stroke-width: 1.5; stroke-linejoin: round; }
.dot { fill: var(--line); }
.band { fill: var(--line); opacity: .15; }
.bar { display: flex; height: 1.2rem; }
i { background: var(--line); }
.key { display: inline-block; width: .8rem; height: .8rem; margin-right: .4rem; }
.note { color: var(--ink); border-left: 3px solid #e07b00; padding-left: .7rem; }
.scroll { overflow: auto; max-height: 28rem; }
table { border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: .2rem 1.2rem .2rem 0; border-bottom: 1px solid var(--rule); text-align: left; white-space: nowrap; }
th { position: sticky; top: 0; background: Canvas; }
a { color: var(--line); }
pre { white-space: pre-wrap; }
</style>
)";

}  // namespace

std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string PageStart(std::string_view title, bool reloads) {
  return absl::StrCat(
      kPageHead,
      reloads ? "<meta http-equiv=\"refresh\" content=\"10\">\n" : "",
      "<title>", Escaped(title), "</title>\n<h1>", Escaped(title), "</h1>\n");
}

std::string FigureSection(std::string_view heading, std::string_view figures) {
  return figures.empty() ? ""
                         : absl::StrCat("<h2>", heading, "</h2>\n<section>\n",
                                        figures, "</section>\n");
}

std::string Figure(std::string_view caption, std::string_view html) {
  return absl::StrCat("<figure><figcaption>", Escaped(caption), "</figcaption>",
                      html, "</figure>\n");
}

}  // namespace tandem::internal
