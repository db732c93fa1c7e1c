// gpusign inspect: reads and checks a whole input, and says what it holds.
#include <algorithm>
#include <deque>
#include <map>

#include "cli/commands/commands.h"
#include "cli/job/options.h"
#include "cli/records/fields.h"
#include "cli/records/record_worker.h"
#include "cli/terminal/diagnostics.h"
#include "formats/json/string.h"

namespace gpusign {
namespace {

struct InspectOptions : JobOptions {
  bool json = false;
};

constexpr size_t kMaxNames = 20;
constexpr size_t kMaxNameBytes = 64;  // A longer value is no name, and may be a misplaced secret.

// Counts the names that sort first. Those are never evicted, so their counts are exact and the
// same however the records were shared among workers.
struct NameCounts {
  void add(std::string_view name, uint64_t count = 1) {
    if (const auto seen = counts.find(name); seen != counts.end()) {
      seen->second += count;
      return;
    }
    if (counts.size() == kMaxNames) {
      const auto last = std::prev(counts.end());
      if (name > last->first) {
        unlisted += count;
        return;
      }
      unlisted += last->second;
      counts.erase(last);
    }
    counts.emplace(name, count);
  }

  void add(const NameCounts& other) {
    for (const auto& [name, count] : other.counts) add(name, count);
    unlisted += other.unlisted;
  }

  std::map<std::string, uint64_t, std::less<>> counts;
  uint64_t unlisted = 0;  // Records, not names.
};

struct Census {
  void add(const Census& other) {
    signed_records += other.signed_records;
    failed += other.failed;
    with_secret_key += other.with_secret_key;
    algorithms.add(other.algorithms);
    keys.add(other.keys);
  }

  uint64_t signed_records = 0;
  uint64_t failed = 0;  // These carry the error of an earlier step.
  uint64_t with_secret_key = 0;
  NameCounts algorithms;
  NameCounts keys;
};

class Inspector : public Handler {
 public:
  explicit Inspector(Census& census) : census_(census) {}

  void render(const PendingRecord& record, const BatchBuilder& /*batch*/, Page& page) override {
    page.count(record);
    if (!record.ok()) return;
    const auto has = [&](Field field) { return find_member(record.members, field) != nullptr; };
    if (has(Field::kSigB64) || has(Field::kSigHex)) ++census_.signed_records;
    if (carries_our_error(record.members)) ++census_.failed;
    if (std::any_of(record.members.begin(), record.members.end(), holds_secret_key)) {
      ++census_.with_secret_key;
    }
    if (decode(record, Field::kAlg)) {
      const Algorithm* algorithm = find_algorithm(decoder_.text());
      count(census_.algorithms, algorithm != nullptr ? algorithm->name : decoder_.text());
    }
    if (decode(record, Field::kKey)) {
      count(census_.keys, decoder_.text());
    } else if (decode(record, Field::kPkB64) || decode(record, Field::kPkHex)) {
      count(census_.keys, fingerprints_.of(decoder_.bytes()));
    }
  }

 private:
  bool decode(const PendingRecord& record, Field field) {
    const Member* member = find_member(record.members, field);
    PendingRecord ignored;  // What a value means is for sign and verify to judge.
    return member != nullptr && decoder_.decode(*member, ignored);
  }

  static void count(NameCounts& names, std::string_view name) {
    if (name.size() > kMaxNameBytes) {
      ++names.unlisted;
    } else {
      names.add(name);
    }
  }

  Census& census_;
  Decoder decoder_;
  FingerprintMemo fingerprints_;
};

struct Findings {
  std::string_view format;
  std::string_view compression;
  std::vector<std::pair<std::string_view, uint64_t>> totals;
  std::vector<std::pair<std::string_view, const NameCounts*>> lists;
};

Findings findings_of(const Input& input, const Tally& tally, const Census& census) {
  return {name_of(input.format),
          input.compressed ? "zstd" : "none",
          {{"records", tally.records()},
           {"signed", census.signed_records},
           {"failed", census.failed},
           {"secret_keys", census.with_secret_key},
           {"errors", tally.count(Verdict::kError)}},
          {{"algorithms", &census.algorithms}, {"keys", &census.keys}}};
}

std::string as_plain_text(const Findings& findings) {
  std::string text;
  const auto row = [&](std::string_view label, std::string_view value) {
    text.append(label).append(": ").append(value) += '\n';
  };
  row("format", findings.format);
  row("compression", findings.compression);
  for (const auto& [label, total] : findings.totals) row(label, std::to_string(total));
  for (const auto& [label, names] : findings.lists) {
    text.append(label) += names->counts.empty() && names->unlisted == 0 ? ": none\n" : ":\n";
    for (const auto& [name, count] : names->counts) {
      row("  " + printable(name), std::to_string(count));
    }
    if (names->unlisted != 0) row("  (others)", std::to_string(names->unlisted));
  }
  return text;
}

std::string as_json(const Findings& findings) {
  std::string json = "{";
  const auto name = [&](std::string_view text) -> std::string& {
    if (json.back() != '{') json += ',';
    append_json_string(json, text);
    return json += ':';
  };
  append_json_string(name("format"), findings.format);
  append_json_string(name("compression"), findings.compression);
  for (const auto& [label, total] : findings.totals) name(label) += std::to_string(total);
  for (const auto& [label, names] : findings.lists) {
    name(label) += '{';
    for (const auto& [text, count] : names->counts) name(text) += std::to_string(count);
    json += '}';
    name("records_with_other_" + std::string(label)) += std::to_string(names->unlisted);
  }
  return json + "}\n";
}

Exit run_inspect(const InspectOptions& options, const Context& context) {
  JobOptions quietly = options;
  quietly.quiet = true;  // The findings are the summary.
  Job job({"inspect", JobKind::kRecords, "read"}, quietly, context.keyring,
          check_inputs(options.inputs));
  std::deque<Census> by_worker;
  run_records(job, job.inputs,
              [&] { return std::make_unique<Inspector>(by_worker.emplace_back()); });
  if (!job.withholds_output()) {
    Census census;
    for (const Census& each : by_worker) census.add(each);
    const Findings findings = findings_of(job.inputs.front(), job.summary.tally, census);
    job.outputs.main().write(options.json ? as_json(findings) : as_plain_text(findings));
  }
  return job.finish();
}

}  // namespace

void add_inspect(Command root) {
  auto [command, options] =
      root.add("inspect", "Describe a manifest or archive without verifying it",
               "gpusign inspect signed.gsa", run_inspect);
  command.one_input(options, Command::kRequired);
  command.flag("--json", "As a JSON object", options.json);
  command.job(options);
}

}  // namespace gpusign
