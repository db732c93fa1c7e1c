#include "cli/job/summary.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <iomanip>
#include <sstream>

#include "cli/terminal/diagnostics.h"

namespace gpusign {
namespace {

std::string_view backend_of(const Tally& tally) {
  if (!tally.used_gpu) return "cpu";
  return tally.used_cpu ? "gpu+cpu" : "gpu";
}

uint64_t rate_of(const Tally& tally, double seconds) {
  return seconds > 0 ? std::llround(static_cast<double>(tally.records()) / seconds) : 0;
}

std::string count_of(uint64_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

// From 0 to 1. With no paths it is NaN, which JSON shows as null.
double post_quantum_share(const Census& census) {
  const auto part = static_cast<double>(census.count("paths", "post_quantum"));
  return part / (part + static_cast<double>(census.count("paths", "classical")));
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

void Summary::show_error(const std::string& detail) {
  if (errors_shown_++ < kMaxErrorsShown || kind_.shows_all_errors()) say(detail);
}

void Summary::say_if_errors_were_hidden() const {
  const uint64_t errors = tally.count(Verdict::kError);
  if (errors <= kMaxErrorsShown || kind_.shows_all_errors()) return;
  const std::string shown = std::to_string(kMaxErrorsShown);
  say("only the first " + shown + " of " + std::to_string(errors) + " errors are shown");
}

std::string Summary::line(double seconds) const {
  std::ostringstream line;
  line << count_of(tally.records(), kind_.noun) << ": " << tally.count(Verdict::kValid) << ' '
       << kind_.success << ", ";
  if (kind_.verifies() || tally.count(Verdict::kInvalid) != 0) {
    line << tally.count(Verdict::kInvalid) << " invalid" << list_reasons(tally, Verdict::kInvalid)
         << ", ";
  }
  line << count_of(tally.count(Verdict::kError), "error") << list_reasons(tally, Verdict::kError)
       << "; " << backend_of(tally) << ", " << std::fixed << std::setprecision(2) << seconds
       << " s, " << rate_of(tally, seconds) << ' ' << kind_.noun << "s/s";
  if (const uint64_t uncovered = census.count("revocation", "uncovered"); uncovered != 0) {
    line << "; " << uncovered << " not covered by any CRL";
  }
  if (tally.partly_signed != 0) {
    line << "; " << tally.partly_signed << " with other fields, which are not signed";
  }
  if (list) line << list->words();
  return line.str();
}

std::string Summary::json(double seconds) const {
  using Json = nlohmann::ordered_json;
  Json verdicts = Json::object();
  for (const Verdict verdict : {Verdict::kValid, Verdict::kInvalid, Verdict::kError}) {
    verdicts[std::string(name_of(verdict))] = tally.count(verdict);
  }
  Json reasons = Json::object();
  for (size_t i = 0; i < kReasons.size(); ++i) {
    if (kReasons[i].verdict == Verdict::kValid || tally.by_reason[i] == 0) continue;
    reasons[std::string(kReasons[i].name)] = tally.by_reason[i];
  }
  Json json = {{"command", kind_.command},
               {"records", tally.records()},
               {"verdicts", verdicts},
               {"reasons", reasons},
               {"backend", backend_of(tally)},
               {"seconds", seconds},
               {"rate", rate_of(tally, seconds)},
               {"exit_status", static_cast<int>(exit_status())}};
  for (const auto& [table, rows] : census.tables) {
    json[table] = Json::object_t(rows.begin(), rows.end());
  }
  if (census.tables.contains("paths")) json["post_quantum_share"] = post_quantum_share(census);
  if (list) json.update(Json::parse(list->json()));
  // In ASCII, so that no name disturbs a terminal.
  return json.dump(-1, ' ', true) + '\n';
}

}  // namespace gpusign
