#include "cli/job/report.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <iomanip>
#include <sstream>

namespace gpusign {
namespace {

std::string_view backend_of(const Tally& tally) {
  if (!tally.used_gpu) return "cpu";
  return tally.used_cpu ? "gpu+cpu" : "gpu";
}

uint64_t rate_of(const Report& report) {
  if (report.seconds <= 0) return 0;
  return std::llround(static_cast<double>(report.tally.records()) / report.seconds);
}

std::string count_of(uint64_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

// " (2 malformed, 1 bad_key)", or nothing.
std::string list_reasons(const Tally& tally, Verdict verdict) {
  std::string list;
  for (size_t i = 0; i < kReasons.size(); ++i) {
    if (kReasons[i].verdict != verdict || tally.by_reason[i] == 0) continue;
    list += list.empty() ? " (" : ", ";
    list += std::to_string(tally.by_reason[i]) + ' ' + std::string(kReasons[i].name);
  }
  return list.empty() ? list : list + ')';
}

}  // namespace

std::string summary_line(const Report& report) {
  const Tally& tally = report.tally;
  std::ostringstream line;
  line << count_of(tally.records(), report.kind.noun) << ": " << tally.count(Verdict::kValid) << ' '
       << report.kind.success << ", ";
  if (report.kind.has_invalid) {
    line << tally.count(Verdict::kInvalid) << " invalid" << list_reasons(tally, Verdict::kInvalid)
         << ", ";
  }
  line << count_of(tally.count(Verdict::kError), "error") << list_reasons(tally, Verdict::kError)
       << "; " << backend_of(tally) << ", " << std::fixed << std::setprecision(2) << report.seconds
       << " s, " << rate_of(report) << ' ' << report.kind.noun << "s/s";
  return line.str();
}

std::string to_json(const Report& report) {
  using Json = nlohmann::ordered_json;
  Json verdicts = Json::object();
  for (const Verdict verdict : {Verdict::kValid, Verdict::kInvalid, Verdict::kError}) {
    verdicts[std::string(name_of(verdict))] = report.tally.count(verdict);
  }
  Json reasons = Json::object();
  for (size_t i = 0; i < kReasons.size(); ++i) {
    if (kReasons[i].verdict == Verdict::kValid || report.tally.by_reason[i] == 0) continue;
    reasons[std::string(kReasons[i].name)] = report.tally.by_reason[i];
  }
  const Json json = {{"command", report.kind.command},
                     {"records", report.tally.records()},
                     {"verdicts", verdicts},
                     {"reasons", reasons},
                     {"backend", backend_of(report.tally)},
                     {"seconds", report.seconds},
                     {"rate", rate_of(report)},
                     {"exit_status", static_cast<int>(report.exit_status)}};
  return json.dump() + '\n';
}

}  // namespace gpusign
