#include "tandem/trainers/records/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

constexpr double kBarSeconds = 0.1;
constexpr double kLineSeconds = 5;
constexpr int kMaxBarWidth = 30;
constexpr int kMinBarWidth = 5;
constexpr const char* kClearLine = "\r\x1b[K";

bool CanRedraw(int out) {
  const char* type = std::getenv("TERM");
  return isatty(out) != 0 &&
         (type == nullptr || std::string_view(type) != "dumb");
}

int Columns(int out) {
  winsize size{};
  return ioctl(out, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                               : 80;
}

void WriteAll(int out, std::string_view text) {
  // A run is worth more than its progress, so a failure here is ignored.
  while (!text.empty()) {
    const ssize_t written = write(out, text.data(), text.size());
    if (written <= 0) return;
    text.remove_prefix(written);
  }
}

std::string Abbreviated(double count) {
  if (count >= 1e9) return absl::StrFormat("%.2fG", count / 1e9);
  if (count >= 1e6) return absl::StrFormat("%.2fM", count / 1e6);
  if (count >= 1e3) return absl::StrFormat("%.1fk", count / 1e3);
  return absl::StrFormat("%.0f", count);
}

std::string AsClock(double seconds) {
  const auto whole = static_cast<int64_t>(std::min(std::ceil(seconds), 1e12));
  if (whole < 3600) return absl::StrFormat("%d:%02d", whole / 60, whole % 60);
  return absl::StrFormat("%d:%02d:%02d", whole / 3600, whole / 60 % 60,
                         whole % 60);
}

}  // namespace

Screen ScreenOf(int out) {
  Screen screen = {.write = std::bind_front(WriteAll, out)};
  if (CanRedraw(out)) screen.columns = std::bind_front(Columns, out);
  return screen;
}

Progress::Progress(Screen screen, int64_t total_frames, double quiet_s)
    : screen_(std::move(screen)),
      total_frames_(total_frames),
      quiet_s_(quiet_s) {
  ticker_.emplace(quiet_s, std::bind_front(&Progress::SayIfQuiet, this));
}

Progress::~Progress() {
  ticker_.reset();
  if (!bar_.empty()) screen_.write("\n");
}

void Progress::Update(const State& state) {
  const std::scoped_lock lock(mutex_);
  const bool terminal = screen_.columns != nullptr;
  const bool last = state.frames >= total_frames_;
  if (!last && shown_at_ &&
      state.seconds - *shown_at_ < (terminal ? kBarSeconds : kLineSeconds)) {
    return;
  }
  shown_at_ = state.seconds;
  quiet_ = {};

  const auto frames = static_cast<double>(state.frames);
  const double share =
      std::min(frames / static_cast<double>(total_frames_), 1.0);
  const std::string line = absl::StrFormat(
      "%3.0f%%  %s frames  %s frames/s  return %s  %s left",
      std::floor(100 * share), Abbreviated(frames),
      Abbreviated(frames / state.seconds),
      state.episode_return ? Rounded(*state.episode_return) : "-",
      AsClock(state.seconds * (1 - share) / share));
  if (!terminal) {
    screen_.write(line + "\n");
    return;
  }

  // A line that wraps could not be redrawn. The bar's width leaves room for the
  // text to grow.
  constexpr int kRoomForText = 68;
  const int columns = screen_.columns();
  const int width = std::min(kMaxBarWidth, columns - kRoomForText);
  bar_.clear();
  if (width >= kMinBarWidth) {
    const auto filled = static_cast<int>(share * width);
    bar_ = absl::StrCat("[", std::string(filled, '#'),
                        std::string(width - filled, '-'), "] ");
  }
  bar_ = (bar_ + line).substr(0, columns - 1);
  screen_.write(absl::StrCat(kClearLine, bar_, last ? "\n" : ""));
  if (last) bar_.clear();
}

void Progress::Say(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  screen_.write(absl::StrCat(bar_.empty() ? "" : kClearLine, Printable(message),
                             "\n", bar_));
  quiet_ = {};
}

void Progress::Doing(std::string what) {
  const std::scoped_lock lock(mutex_);
  doing_ = std::move(what);
}

double Progress::SayIfQuiet() {
  std::unique_lock lock(mutex_);
  const double left_s = quiet_s_ - quiet_.Seconds();
  if (left_s > 0) return left_s;
  const std::string doing = doing_;
  lock.unlock();
  if (!doing.empty()) Say("still " + doing);
  return quiet_s_;
}

}  // namespace tandem::internal
