#include "cli/job/page.h"

#include <charconv>

#include "formats/json/safe_string.h"

namespace gpusign {

void Page::begin(uint64_t records_before) {
  writer.begin(records_before);
  tally = {};
  errors.clear();
  block_.reset();
}

void Page::count(const Failure& failure) {
  tally.add(failure.reason);
  if (failure.is_error() && errors.size() < most_errors_) errors.push_back(failure.detail);
}

void Page::add_verdict(std::string_view before, uint64_t number, std::string_view after,
                       const Failure& failure) {
  count(failure);
  if (!has_verdict_line(failure)) return;
  std::array<char, 20> digits;
  line_.assign(1, '{').append(before).append(R"("n":)");
  line_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr) += ',';
  line_.append(after).append(R"("verdict":")").append(name_of(verdict_of(failure.reason))) += '"';
  if (!failure.ok()) line_.append(R"(,"reason":")").append(name_of(failure.reason)) += '"';
  if (!failure.detail.empty()) append_safe_string(line_ += R"(,"detail":)", failure.detail);
  line_ += '}';
  // No reader would take the line back, so a huge `id` gives way.
  if (line_.size() > kMaxRecordBytes) line_.erase(1, before.size());
  writer.add_lines(line_ += '\n');
}

}  // namespace gpusign
