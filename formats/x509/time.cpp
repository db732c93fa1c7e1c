#include "formats/x509/time.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdio>

namespace gpusign::x509 {
namespace {

constexpr uint8_t kUtcTime = 0x17;
constexpr uint8_t kGeneralizedTime = 0x18;
constexpr Time kLastTime = 253402300799;  // The end of the year 9999.
constexpr std::string_view kDigits = "0123456789";

// Takes fields from the front of a text, and remembers if any was wrong.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  int number(size_t digits, int most) {
    int value = 0;
    sound_ &= rest_.size() >= digits;
    for (const char digit : rest_.substr(0, digits)) {
      sound_ &= digit >= '0' && digit <= '9';
      value = 10 * value + (digit - '0');
    }
    rest_.remove_prefix(std::min(digits, rest_.size()));
    sound_ &= value <= most;
    return value;
  }

  bool accept(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void expect(std::string_view any_of) { sound_ &= accept(any_of); }

  Time midnight(int year, int month, int day) {
    const auto date = std::chrono::year(year) / month / day;
    sound_ &= date.ok();
    return sound_ ? Time{std::chrono::sys_days(date).time_since_epoch().count()} * 86400 : 0;
  }

  [[nodiscard]] std::optional<Time> finish(Time time) const {
    return sound_ && rest_.empty() ? std::optional(time) : std::nullopt;
  }

 private:
  std::string_view rest_;
  bool sound_ = true;
};

std::optional<Time> parse_compact(std::string_view text, size_t year_digits) {
  Cursor cursor(text);
  int year = cursor.number(year_digits, 9999);
  if (year_digits == 2) year += year < 50 ? 2000 : 1900;
  const int month = cursor.number(2, 12);
  Time time = cursor.midnight(year, month, cursor.number(2, 31));
  time += 3600 * cursor.number(2, 23);
  time += 60 * cursor.number(2, 59);
  time += cursor.number(2, 59);
  cursor.expect("Z");
  return cursor.finish(time);
}

int take_hours_and_minutes(Cursor& cursor) {
  const int hours = cursor.number(2, 23);
  cursor.accept(":");
  return 3600 * hours + 60 * cursor.number(2, 59);
}

std::optional<Time> parse_rfc3339(std::string_view text) {
  Cursor cursor(text);
  const int year = cursor.number(4, 9999);
  cursor.expect("-");
  const int month = cursor.number(2, 12);
  cursor.expect("-");
  Time time = cursor.midnight(year, month, cursor.number(2, 31));
  if (!cursor.accept("Tt ")) return cursor.finish(time);

  time += take_hours_and_minutes(cursor);
  if (cursor.accept(":")) {
    time += cursor.number(2, 59);
    for (bool fraction = cursor.accept("."); fraction;) fraction = cursor.accept(kDigits);
  }
  if (cursor.accept("+")) {
    time -= take_hours_and_minutes(cursor);
  } else if (cursor.accept("-")) {
    time += take_hours_and_minutes(cursor);
  } else {
    cursor.accept("Zz");
  }
  return cursor.finish(time);
}

std::optional<Time> parse_seconds(std::string_view text) {
  Time time = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), time);
  if (error != std::errc() || end != text.data() + text.size() || time < 0 || time > kLastTime) {
    return std::nullopt;
  }
  return time;
}

}  // namespace

bool next_is_time(const der::Reader& reader) {
  return reader.next_is(kUtcTime) || reader.next_is(kGeneralizedTime);
}

Time read_time(der::Reader& reader) {
  const bool brief = reader.next_is(kUtcTime);
  const Bytes text = reader.read(brief ? kUtcTime : kGeneralizedTime);
  const std::optional<Time> time = parse_compact(as_text(text), brief ? 2 : 4);
  if (!time) throw der::Error("a time is malformed");
  return *time;
}

std::optional<Time> parse_time(std::string_view text) {
  if (text.starts_with('@')) return parse_seconds(text.substr(1));
  if (text.find_first_not_of(kDigits) == std::string_view::npos) {
    return text.size() == 9 || text.size() == 10 ? parse_seconds(text) : std::nullopt;
  }
  return text.find('-') != std::string_view::npos ? parse_rfc3339(text) : parse_compact(text, 4);
}

std::string format_time(Time time) {
  const std::chrono::sys_seconds moment{std::chrono::seconds(time)};
  const auto midnight = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(midnight);
  const auto second = static_cast<int>((moment - midnight).count());
  std::array<char, 48> text;
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02d:%02d:%02dZ", int{date.year()},
                unsigned{date.month()}, unsigned{date.day()}, second / 3600, second / 60 % 60,
                second % 60);
  return text.data();
}

}  // namespace gpusign::x509
