#include "cli/job/page.h"

#include <charconv>

#include "formats/json/safe_string.h"

namespace gpusign {
namespace {

constexpr std::string_view kValidEnding = "\"verdict\":\"valid\"}\n";
constexpr size_t kMaxDigits = 20;

}  // namespace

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
  std::string_view ending = kValidEnding;
  if (!failure.ok() || !failure.detail.empty()) ending = spell_ending(failure);
  std::array<char, kMaxDigits> room;
  const std::string_view digits(room.data(), std::to_chars(room.begin(), room.end(), number).ptr);
  // No reader would take the line back, so a huge `id` gives way.
  const size_t rest = std::string_view(R"({"n":,)").size() + digits.size() + after.size();
  if (before.size() + rest + ending.size() - 1 > kMaxRecordBytes) before = {};
  writer.add_line("{", before, R"("n":)", digits, ",", after, ending);
}

void Page::add_valid(std::string_view id, uint64_t number) {
  tally.add(Reason::kNone);
  if (failures_only_) return;
  constexpr size_t kMostAroundId = 64;
  writer.add_line_in_place(id.size() + kMostAroundId, [&](char* out) {
    const auto put = [&out](std::string_view text) { out += text.copy(out, text.size()); };
    put("{");
    if (!id.empty()) {
      put(R"("id":)");
      put(id);
      put(",");
    }
    put(R"("n":)");
    out = std::to_chars(out, out + kMaxDigits, number).ptr;
    put(",");
    put(kValidEnding);
    return out;
  });
}

std::string_view Page::spell_ending(const Failure& failure) {
  ending_.assign(R"("verdict":")").append(name_of(verdict_of(failure.reason))) += '"';
  if (!failure.ok()) ending_.append(R"(,"reason":")").append(name_of(failure.reason)) += '"';
  if (!failure.detail.empty()) append_safe_string(ending_ += R"(,"detail":)", failure.detail);
  return ending_ += "}\n";
}

}  // namespace gpusign
