// Classes of ASCII characters, whatever the locale, and names compared as people type them.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace gpusign {

constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr char lower_case(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_alphanumeric(char c) { return is_upper(c) || is_lower(c) || is_digit(c); }
constexpr bool is_base64(char c) { return is_alphanumeric(c) || c == '+' || c == '/'; }
constexpr bool is_hex(char c) {
  return is_digit(c) || (lower_case(c) >= 'a' && lower_case(c) <= 'f');
}

// Every printable character takes the same branch, so the text may be secret.
constexpr bool is_white_space(char c) { return c <= ' ' && (c == ' ' || (c >= '\t' && c <= '\r')); }

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = lower_case(c);
  return lower;
}

// A name in lower case and without its separators. It allocates nothing, and keeps only the first
// 128 characters, which is more than any name that it is compared with has.
class FoldedName {
 public:
  explicit FoldedName(std::string_view name, std::string_view separators = "-_") {
    for (const char c : name) {
      if (size_ == letters_.size()) break;
      if (std::ranges::find(separators, c) == separators.end()) letters_[size_++] = lower_case(c);
    }
  }

  [[nodiscard]] std::string_view view() const { return {letters_.data(), size_}; }
  bool operator==(const FoldedName& other) const { return view() == other.view(); }

 private:
  std::array<char, 128> letters_;
  size_t size_ = 0;
};

}  // namespace gpusign
