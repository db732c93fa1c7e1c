#include "formats/x509/time.h"

#include <array>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <regex>

namespace gpusign::x509 {
namespace {

constexpr uint8_t kUtcTime = 0x17;
constexpr uint8_t kGeneralizedTime = 0x18;
constexpr size_t kMaxTimeBytes = 1024;  // std::regex recurses on each digit of a fraction.

int number(std::string_view digits) {
  int value = 0;
  for (const char digit : digits) value = 10 * value + (digit - '0');
  return value;
}

std::optional<Time> time_of(int year, int month, int day, int hour, int minute, int second) {
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok() || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  const std::chrono::sys_seconds midnight = std::chrono::sys_days(date);
  return midnight.time_since_epoch().count() + 3600 * hour + 60 * minute + second;
}

// UTCTime or GeneralizedTime: a year, then MMDDHHMMSSZ.
template <size_t kYearDigits>
std::optional<Time> parse_compact(std::string_view text) {
  constexpr size_t kDigits = kYearDigits + 10;
  if (text.size() != kDigits + 1 || text.back() != 'Z' ||
      std::count_if(text.begin(), text.begin() + kDigits, [](char c) { return is_digit(c); }) !=
          kDigits) {
    return std::nullopt;
  }
  int year = number(text.substr(0, kYearDigits));
  if (kYearDigits == 2) year += year < 50 ? 2000 : 1900;
  const auto field = [&](size_t i) { return number({&text[kYearDigits + 2 * i], 2}); };
  return time_of(year, field(0), field(1), field(2), field(3), field(4));
}

// RFC 3339, in which the time, its seconds, its offset and a colon before minutes may be left out.
std::optional<Time> parse_rfc3339(std::string_view text) {
  static const std::regex pattern(R"((\d{4})-(\d\d)-(\d\d))"
                                  R"((?:[Tt ](\d\d):?(\d\d)(?::(\d\d)(?:\.\d*)?)?)"
                                  R"((?:[Zz]|([-+])([01]\d|2[0-3]):?([0-5]\d))?)?)");
  std::cmatch match;
  if (text.size() > kMaxTimeBytes || !std::regex_match(text.begin(), text.end(), match, pattern)) {
    return std::nullopt;
  }
  const auto field = [&](size_t i) { return number(match.str(i)); };
  const auto local = time_of(field(1), field(2), field(3), field(4), field(5), field(6));
  if (!local) return std::nullopt;
  const int offset = 3600 * field(8) + 60 * field(9);
  return match[7] == '+' ? *local - offset : *local + offset;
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
  const std::optional<Time> time =
      brief ? parse_compact<2>(as_text(text)) : parse_compact<4>(as_text(text));
  if (!time) throw der::Error("a time is malformed");
  return *time;
}

std::optional<Time> parse_time(std::string_view text) {
  if (text.starts_with('@')) return parse_seconds(text.substr(1));
  if (std::ranges::all_of(text, is_digit)) {
    return text.size() == 9 || text.size() == 10 ? parse_seconds(text) : std::nullopt;
  }
  return text.find('-') != std::string_view::npos ? parse_rfc3339(text) : parse_compact<4>(text);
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
