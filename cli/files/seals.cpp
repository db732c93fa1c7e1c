#include "cli/files/seals.h"

#include <algorithm>

#include "cli/job/batch_builder.h"
#include "cli/terminal/diagnostics.h"
#include "formats/text/file_path.h"
#include "formats/x509/time.h"

namespace gpusign {
namespace {

using Signers = std::vector<std::shared_ptr<const KnownKey>>;

Failure bad_seal(std::string detail) { return {Reason::kBadSeal, std::move(detail)}; }

std::string quoted(const std::string& label) { return '"' + printable(label) + '"'; }

bool is_signed_by(FileJob& job, const FileSetLine& line, const KnownKey& known) {
  const Seal& seal = line.seal.value();
  const Algorithm& own = *known.key.algorithm;
  const Algorithm* named = find_algorithm(line.algorithm);
  if (named == nullptr || named->scheme != own.scheme ||
      (seal.version == 1 && seal.hash != hash_for(own))) {
    return false;
  }
  BatchBuilder batch;
  batch.add_item(known, seal_statement(seal), line.signature);
  batch.process(job.engine.get(), job.summary.tally);
  return batch.items.front().status == Status::kOk;
}

// Collects the distinct trusted keys that have sealed. `stranger` says why the first other is none.
Failure find_signers(FileJob& job, const CheckedList& list, Signers& signers, Failure& stranger) {
  for (const FileSetLine& line : list.seal_lines) {
    if (!is_fingerprint(line.key)) return bad_seal(R"(the seal's "key" is not a fingerprint)");
    const KeyLookup lookup = job.trusted->find(line.key);
    if (lookup.result == KeyLookup::kUnusable) return {Reason::kBadKey, lookup.problem};
    if (lookup.result == KeyLookup::kFound) {
      if (!is_signed_by(job, line, *lookup.known)) return bad_seal("the seal's signature is bad");
      const auto is_same = [&](const auto& other) {
        return other->key.fingerprint == lookup.known->key.fingerprint;
      };
      if (std::ranges::none_of(signers, is_same)) signers.push_back(lookup.known);
    } else if (stranger.ok()) {
      const std::string option(job.demands.key_option);
      stranger = lookup.result == KeyLookup::kUnknown
                     ? Failure{Reason::kUnknownKey,
                               "the keyring has no key " + line.key + "; give it with " + option}
                     : Failure{Reason::kUntrustedKey,
                               "the seal's key " + line.key + " was not given with " + option};
    }
  }
  return {};
}

Failure check_terms(const Terms& terms, const ListDemands& demands) {
  if (!demands.label.empty() && terms.label != demands.label) {
    return {Reason::kWrongLabel,
            (terms.label.empty() ? "it has no label" : "its label is " + quoted(terms.label)) +
                ", and " + quoted(demands.label) + " is needed"};
  }
  if (demands.least_serial && terms.serial < demands.least_serial) {
    return {Reason::kStale,
            (terms.serial ? "its serial is " + std::to_string(*terms.serial) : "it has no serial") +
                ", and at least " + std::to_string(*demands.least_serial) + " is needed"};
  }
  if (terms.expires && demands.time > terms.expires) {
    return {Reason::kStale, "it expired at " + x509::format_time(*terms.expires)};
  }
  if (terms.follows_links && !demands.may_follow_links) {
    return {Reason::kUnsupported,
            "it signs what links lead to, which may be outside the root; to read that, give "
            "--follow-links"};
  }
  return {};
}

}  // namespace

bool EntrySum::admit(const Entry& entry) {
  const bool has_digest = entry.content.type != FileType::kDirectory;
  if (!version_) {
    version_ = entry.version;
    statements_.emplace(list_hash(entry.version, entry.content.digest.hash));
  }
  if (!hash_ && has_digest) hash_ = entry.content.digest.hash;
  const bool fits = path_precedes(last_path_, entry.path) && entry.version == version_ &&
                    (!has_digest || entry.content.digest.hash == hash_);
  last_path_ = entry.path;
  ++count_;
  return fits;
}

void EntrySum::add_statements(std::string_view statements) {
  if (statements_) statements_->update(as_bytes(statements));
}

bool EntrySum::add(const Entry& entry) {
  const bool fits = admit(entry);
  std::string statement;
  append_entry_statement(statement, entry);
  add_statements(statement);
  return fits;
}

void EntrySum::put_into(Seal& seal) const {
  seal.count = count_;
  seal.entries = statements_.value_or(Hasher(seal.entries.hash)).finish();
}

std::string EntrySum::difference(const Seal& seal) const {
  Seal actual = seal;
  put_into(actual);
  if (seal.count != count_) {
    return "the seal is for " + std::to_string(seal.count) + " entries, and the list has " +
           std::to_string(count_);
  }
  const bool are_sealed = actual.entries == seal.entries &&
                          hash_.value_or(seal.hash) == seal.hash && version_ <= seal.version;
  return are_sealed ? "" : "the entries are not the ones that were sealed";
}

Failure judge_seals(FileJob& job, const EntrySum& entries, CheckedList& list) {
  const ListDemands& demands = job.demands;
  Signers signers;
  Failure stranger;
  if (Failure failure = find_signers(job, list, signers, stranger); !failure.ok()) return failure;
  if (signers.empty() && !demands.threshold) return stranger;

  list.seal = list.seal_lines.front().seal.value();
  for (const FileSetLine& line : list.seal_lines) {
    const Seal& seal = line.seal.value();
    if (std::string how = entries.difference(seal); !how.empty()) return bad_seal(std::move(how));
    if (!seal.agrees_with(list.seal)) return bad_seal("its seals do not state the same");
  }
  std::vector<const KnownKey*> named;
  for (const auto& signer : signers) named.push_back(signer.get());
  job.summary.list.reset();
  if (!named.empty()) name_in_summary(job, list.seal, named);
  if (signers.size() < demands.threshold) {
    return {Reason::kTooFewSigners, "it has the seals of " + std::to_string(signers.size()) +
                                        " of the " + std::to_string(demands.threshold.value_or(0)) +
                                        " trusted keys that are needed" +
                                        (stranger.ok() ? "" : "; " + stranger.detail)};
  }

  if (!list.seal.per_file) {
    list.signer = ListedFile::kUnsigned;
  } else if (!is_fingerprint(list.seal.entry_key)) {
    return bad_seal(R"(the seal's "entry_key" is not a fingerprint)");
  } else if (const KeyLookup own = job.trusted->find(list.seal.entry_key);
             own.result == KeyLookup::kFound) {
    list.signer = own.known->cache_id;
  }
  return check_terms(list.seal.terms, demands);
}

void name_in_summary(Job& job, const Seal& seal, std::span<const KnownKey* const> signers) {
  ListFacts& list = job.summary.list ? *job.summary.list : job.summary.list.emplace();
  for (const KnownKey* signer : signers) {
    const Key& key = signer->key;
    list.signers.push_back({key.fingerprint, std::string(key.algorithm->name),
                            key.name.empty() ? key.path : key.name});
  }
  const Terms& terms = seal.terms;
  list.label = terms.label;
  list.serial = terms.serial;
  list.expires = terms.expires ? x509::format_time(*terms.expires) : "";
  list.exclusions = terms.exclusions;
  list.has_modes = terms.has_modes;
  list.follows_links = terms.follows_links;
}

}  // namespace gpusign
