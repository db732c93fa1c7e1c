#include "cli/terminal/suggestion.h"

#include "gpu/base/ascii.h"

namespace gpusign {
namespace {

constexpr size_t kMaxSuggestions = 4;
constexpr size_t kMaxSlips = 3;
constexpr size_t kFar = 2 * kMaxSlips + 1;

// The letters to add, drop or change, and the neighbours to swap, that turn `a` into `b`.
size_t count_slips(std::string_view a, std::string_view b) {
  const size_t width = b.size() + 1;
  std::vector<size_t> table((a.size() + 1) * width);
  const auto at = [&](size_t i, size_t j) -> size_t& { return table[i * width + j]; };
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      at(i, j) = i + j;
      if (i == 0 || j == 0) continue;
      const size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      at(i, j) = std::min({at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
      }
    }
  }
  return table.back();
}

// A slip costs 2, and one is allowed in three letters. A word that is cut short or runs on costs 3.
size_t distance(std::string_view word, std::string_view known) {
  const bool partial = (word.size() >= 2 && known.starts_with(word)) ||
                       (word.size() >= 4 && known.find(word) != std::string_view::npos) ||
                       (known.size() >= 4 && word.starts_with(known));
  const size_t otherwise = partial ? 3 : kFar;
  const size_t allowed = std::min(word.size() / 3, kMaxSlips);
  if (word.size() > known.size() + allowed) return otherwise;
  const size_t slips = count_slips(word, known);
  return slips <= allowed ? std::min(2 * slips, otherwise) : otherwise;
}

}  // namespace

std::string did_you_mean(std::string_view word, const std::vector<std::string>& known) {
  const FoldedName folded(word);
  std::vector<std::string> nearest;
  size_t least = kFar - 1;
  for (const std::string& each : known) {
    const size_t away = distance(folded.view(), FoldedName(each).view());
    if (away < least) nearest.clear();
    least = std::min(least, away);
    if (away == least && nearest.size() < kMaxSuggestions) nearest.push_back(each);
  }
  if (nearest.empty()) return "";

  std::string text = " (did you mean '" + nearest.front();
  for (size_t i = 1; i < nearest.size(); ++i) {
    text += (i + 1 < nearest.size() ? "', '" : "' or '") + nearest[i];
  }
  return text + "'?)";
}

}  // namespace gpusign
