// The comparison of names that users spell in several ways, such as ml-dsa-65 and ML_DSA65.
#pragma once

#include <algorithm>
#include <string_view>

namespace gpusign {

// Whether two names differ only in ASCII letter case and in `separators`.
inline bool same_name(std::string_view a, std::string_view b, std::string_view separators) {
  // Drops leading separators and takes one letter in lower case; -1 at the end.
  const auto take_letter = [separators](std::string_view& name) -> int {
    name.remove_prefix(std::min(name.find_first_not_of(separators), name.size()));
    if (name.empty()) return -1;
    const auto letter = static_cast<unsigned char>(name.front());
    name.remove_prefix(1);
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  };
  for (int letter = take_letter(a); letter == take_letter(b); letter = take_letter(a)) {
    if (letter < 0) return true;
  }
  return false;
}

}  // namespace gpusign
