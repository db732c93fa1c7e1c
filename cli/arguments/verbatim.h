// CLI11 gives its own meaning to words such as "[a,b]", "[[aa]]", "{}", "%%" and "++", by rules
// that differ between its versions. None of them matches a word that ends in NUL, as no argument
// can.
#pragma once

#include <string>

namespace gpusign {

// An argument as CLI11 is to see it.
inline std::string guarded(std::string word) {
  if (!word.empty() && word.find_last_of("]}%+") == word.size() - 1) word += '\0';
  return word;
}

// A word from CLI11 as it was typed.
inline std::string unguarded(const std::string& word) { return word.substr(0, word.find('\0')); }

}  // namespace gpusign
