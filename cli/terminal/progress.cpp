#include "cli/terminal/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "cli/terminal/status_line.h"
#include "formats/io/source.h"

namespace gpusign {
namespace {

constexpr std::chrono::milliseconds kFirstDelay{1000};
constexpr std::chrono::milliseconds kInterval{250};
constexpr size_t kUsualColumns = 80;
constexpr double kLongestForecast = 1000 * 3600;

std::string with_commas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t at = text.size(); at > 3;) text.insert(at -= 3, 1, ',');
  return text;
}

// "0.4", "37", "620k", "8.1M"
std::string abridged(double number) {
  constexpr std::array<std::string_view, 4> kUnits = {"", "k", "M", "G"};
  size_t unit = 0;
  for (; number >= 999.5 && unit + 1 < kUnits.size(); ++unit) number /= 1000;
  const int64_t tenths = std::llround(number * 10);
  const std::string digits = tenths < 100
                                 ? std::to_string(tenths / 10) + '.' + std::to_string(tenths % 10)
                                 : std::to_string(std::llround(number));
  return digits + std::string(kUnits[unit]);
}

// "0:03", "1:02:03"
std::string as_clock(uint64_t seconds) {
  const auto sixtieths = [](uint64_t n) {
    return std::string(n % 60 < 10 ? ":0" : ":") + std::to_string(n % 60);
  };
  if (seconds < 3600) return std::to_string(seconds / 60) + sixtieths(seconds);
  return std::to_string(seconds / 3600) + sixtieths(seconds / 60) + sixtieths(seconds);
}

bool terminal_is_fit() {
  const char* type = secure_getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (type == nullptr || std::string_view(type) != "dumb");
}

// A job in the background would write over the shell's prompt.
bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col
                                                                          : kUsualColumns;
}

}  // namespace

std::string progress_line(const Standing& standing, size_t columns) {
  const std::string count = with_commas(standing.count) + ' ' + std::string(standing.noun) +
                            (standing.count == 1 ? "" : "s");
  const std::string rate =
      std::string(", ") + abridged(static_cast<double>(standing.count) / standing.seconds) + "/s";
  std::string percent;
  std::string left;
  if (const double done = std::min(standing.fraction.value_or(0), 1.0); done > 0) {
    percent = std::string(", ") + std::to_string(static_cast<int>(done * 100)) + '%';
    const double seconds = std::ceil(standing.seconds * (1 - done) / done);
    if (seconds < kLongestForecast) {
      left = std::string(", ") + as_clock(static_cast<uint64_t>(seconds)) + " left";
    }
  }
  const std::array lines = {count + rate + percent + left, count + rate + left, count + left,
                            count};
  for (const std::string& line : lines) {
    if (line.size() < columns) return line;  // Some terminals wrap on reaching the last column.
  }
  return {};
}

Progress::Progress(std::string_view noun, bool wanted) {
  standing_.noun = noun;
  if (wanted && terminal_is_fit()) due_ = started_ + kFirstDelay;
}

void Progress::begin_stage(std::string_view noun) {
  standing_ = {0, noun, 0, std::nullopt};
  started_ = Clock::now();
}

void Progress::update(uint64_t count, std::optional<double> fraction) {
  const Clock::time_point now = Clock::now();
  if (now < due_) return;
  due_ = now + kInterval;
  if (count == 0 || is_in_background()) return;
  standing_.count = count;
  standing_.fraction = fraction;
  standing_.seconds = std::chrono::duration<double>(now - started_).count();
  show_status(progress_line(standing_, terminal_columns()));
  is_shown_ = true;
}

void Progress::clear() {
  if (std::exchange(is_shown_, false)) show_status({});
}

}  // namespace gpusign
