#include "tandem/trainers/records/progress.h"

#include <fcntl.h>
#include <pty.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <future>
#include <mutex>
#include <string>

#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/trainers/records/evaluation_text.h"

namespace tandem::internal {
namespace {

void Report(int out) {
  Progress progress(ScreenOf(out), 4000);
  progress.Update({.frames = 1000, .seconds = 1});
  progress.Update({.frames = 1001, .seconds = 1.01});
  progress.Say("news\x1b[2J");
  progress.Update({.frames = 2000, .seconds = 2, .episode_return = 21.5});
  progress.Update({.frames = 4000, .seconds = 2.01, .episode_return = 500});
}

// What Report shows at one end, having written to the other.
std::string Shown(int in, int out) {
  Report(out);
  close(out);
  std::string shown;
  for (char c = 0; read(in, &c, 1) == 1;) shown += c;
  close(in);
  return shown;
}

std::string OnTerminal(const char* type, uint16_t columns) {
  setenv("TERM", type, /*replace=*/1);
  termios raw{};
  cfmakeraw(&raw);
  const winsize size = {.ws_row = 24, .ws_col = columns};
  int screen = -1;
  int out = -1;
  EXPECT_EQ(openpty(&screen, &out, nullptr, &raw, &size), 0);
  return Shown(screen, out);
}

constexpr const char* kPlainLines =
    " 25%  1.0k frames  1.0k frames/s  return -  0:03 left\n"
    "news\\x1b[2J\n"
    "100%  4.0k frames  2.0k frames/s  return 500.0  0:00 left\n";

TEST(Progress, WritesFewPlainLinesWhereNothingCanBeRedrawn) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(Shown(ends[0], ends[1]), kPlainLines);
  EXPECT_EQ(OnTerminal("dumb", 80), kPlainLines);
}

TEST(Progress, RedrawsOneBarOnATerminal) {
  EXPECT_EQ(
      OnTerminal("xterm", 80),
      "\r\x1b[K[###---------]  25%  1.0k frames  1.0k frames/s  return -  0:03 "
      "left"
      "\r\x1b[Knews\\x1b[2J\n"
      "[###---------]  25%  1.0k frames  1.0k frames/s  return -  0:03 left"
      "\r\x1b[K[######------]  50%  2.0k frames  1.0k frames/s  return 21.5  "
      "0:02 left"
      "\r\x1b[K[############] 100%  4.0k frames  2.0k frames/s  return 500.0  "
      "0:00 left\n");
}

TEST(Progress, NeverWrapsOnANarrowTerminal) {
  EXPECT_THAT(OnTerminal("xterm", 18),
              testing::EndsWith("\r\x1b[K100%  4.0k frames\n"));
}

TEST(Progress, ASilentEvaluationIsShownWithAHint) {
  std::promise<std::string> first;
  std::once_flag once;
  Progress progress({.write =
                         [&](std::string_view text) {
                           if (absl::StrContains(text, "episodes")) {
                             std::call_once(once, [&] {
                               first.set_value(std::string(text));
                             });
                           }
                         }},
                    1, /*quiet_s=*/0.001);
  Watched({.episodes = 9}, progress).on_progress(2, 5000);
  EXPECT_THAT(
      first.get_future().get(),
      testing::MatchesRegex(
          "still evaluating: 2 of 9 .* 5000 steps; .*eval.max_steps.*"));
}

TEST(SamplingHint, ComesOnlyForAClearGap) {
  EXPECT_THAT(SamplingHint({.returns = {100, 0, 0}}, 0.78),
              testing::Optional(testing::HasSubstr("scored 0.780")));
  EXPECT_FALSE(SamplingHint({.returns = {100, -170, 90}}, -150));
  EXPECT_FALSE(SamplingHint({.returns = {3, 1, 9}}, 5));
}

}  // namespace
}  // namespace tandem::internal
