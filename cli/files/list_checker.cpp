#include "cli/files/list_checker.h"

#include <atomic>

#include "cli/files/measure.h"
#include "cli/job/batch_builder.h"
#include "cli/job/pipeline.h"
#include "formats/shard/note.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

constexpr size_t kChunkBytes = size_t{4} << 20;

// A chunk, parsed up to its first fault or the first record after a seal.
struct ListChunk {
  struct Row {
    ListedFile file;
    uint64_t position;
    bool selected;
  };

  std::vector<Row> rows;
  std::string statements;
  std::optional<FileSetLine> seal;
  std::optional<uint64_t> first_position;  // Of a line that parsed.
  std::optional<Failure> flaw;
  uint64_t flaw_position = 0;
  uint64_t positions = 0;
  std::optional<double> reach;  // How much of the list has been read with it.
  Tally tally;
};

Failure after_seal() { return {Reason::kBadSeal, "something follows the seal"}; }

// Sees the chunks in order, and judges the list as a whole.
class SealChecker {
 public:
  SealChecker(FileJob& job, const Input& input, const PathSet& selection)
      : job_(job), input_(input), selection_(selection.paths()) {}

  // False once the list has a flaw.
  bool add(ListChunk& chunk) {
    tally_.add(chunk.tally);
    if (!list_.flaws.empty()) return false;
    if (last_line_.seal && chunk.first_position) return stop(after_seal(), *chunk.first_position);
    for (const ListChunk::Row& row : chunk.rows) {
      if (!add(row)) return stop({Reason::kBadSeal, "the entry is out of place"}, row.position);
    }
    if (statements_) statements_->update(as_bytes(chunk.statements));
    if (chunk.seal) last_line_ = std::move(*chunk.seal);
    if (chunk.flaw) return stop(*chunk.flaw, chunk.flaw_position);
    position_ += chunk.positions;
    job_.summary.progress.update(count_, chunk.reach);
    return true;
  }

  CheckedList conclude() {
    if (!list_.flaws.empty()) {
      if (list_.flaws.front().reason != Reason::kBadSeal) {
        reject("the seal cannot be checked, because the list cannot be read whole");
      }
    } else if (last_line_.seal) {
      check_seal(last_line_, *last_line_.seal);
    } else if (count_ == 0) {
      reject("it is empty, and a file set has at least a seal", Reason::kMalformed);
    } else {
      reject("there is no seal at its end, so it may have been cut short");
    }
    job_.summary.tally.add(tally_);
    list_.unmatched.insert(list_.unmatched.end(), selection_.begin() + next_selected_,
                           selection_.end());
    return std::move(list_);
  }

 private:
  // False if it is out of order, or has another hash than those before it.
  bool add(const ListChunk::Row& row) {
    const std::string& path = row.file.path;
    const HashKind hash = row.file.content.digest.hash;
    if (!statements_) statements_.emplace(hash);
    const bool in_place = path_precedes(last_path_, path) && hash == statements_->hash();
    last_path_ = path;
    ++count_;
    if (job_.is_output(path)) {
      throw UsageError("refusing to write to " + quote_path(path) + ": it is a signed file");
    }
    // If any entry is within a path, then the first that does not precede it is.
    for (; next_selected_ < selection_.size(); ++next_selected_) {
      const std::string& selected = selection_[next_selected_];
      if (path_precedes(path, selected)) break;
      if (!is_within(path, selected)) list_.unmatched.push_back(selected);
    }
    if (row.selected) list_.push(row.file);
    return in_place;
  }

  bool stop(const Failure& flaw, uint64_t position) {
    list_.flaws.push_back({flaw.reason, locate(input_, position_ + position) + ": " + flaw.detail});
    return false;
  }

  void reject(const std::string& detail, Reason reason = Reason::kBadSeal) {
    list_.flaws.push_back({reason, input_.name + ": " + detail});
  }

  void check_seal(const FileSetLine& line, const Seal& seal) {
    const std::shared_ptr<const KnownKey> known = find_key(line.key);
    if (known == nullptr) return;
    if (!statements_) statements_.emplace(seal.entries.hash);
    const Digest entries = statements_->finish();
    if (!is_signed_by(line, seal, *known)) {
      reject("the seal's signature is bad");
    } else if (seal.count != count_) {
      reject("the seal is for " + std::to_string(seal.count) + " entries, and the list has " +
             std::to_string(count_));
    } else if (entries != seal.entries) {
      reject("the entries are not the ones that were sealed");
    } else {
      list_.seal = seal;
      list_.signer = seal.per_file ? known->cache_id : ListedFile::kUnsigned;
    }
  }

  // Null if the list has been rejected.
  std::shared_ptr<const KnownKey> find_key(const std::string& fingerprint) {
    if (!is_fingerprint(fingerprint)) {
      reject(R"(the seal's "key" is not a fingerprint)");
      return nullptr;
    }
    const KeyLookup lookup = job_.known_keys.find(fingerprint);
    if (lookup.result == KeyLookup::kFound) return lookup.known;
    if (lookup.result == KeyLookup::kUnusable) {
      reject(lookup.problem, Reason::kBadKey);
    } else if (lookup.result == KeyLookup::kUnknown) {
      reject("the keyring has no key " + fingerprint + "; give it with -k", Reason::kUnknownKey);
    } else {
      reject("the seal's key " + fingerprint + " was not given with -k", Reason::kUntrustedKey);
    }
    return nullptr;
  }

  bool is_signed_by(const FileSetLine& line, const Seal& seal, const KnownKey& known) {
    const Algorithm& own = *known.key.algorithm;
    const Algorithm* named = find_algorithm(line.algorithm);
    if (named == nullptr || named->scheme != own.scheme || seal.entries.hash != hash_for(own)) {
      return false;
    }
    BatchBuilder batch;
    batch.add_item(known, seal_statement(seal), line.signature);
    batch.process(job_.engine.get(), tally_);
    return batch.items.front().status == Status::kOk;
  }

  FileJob& job_;
  const Input& input_;
  const std::vector<std::string>& selection_;
  size_t next_selected_ = 0;

  CheckedList list_;
  Tally tally_;
  uint64_t position_ = 0;  // Of the next chunk.
  uint64_t count_ = 0;
  std::string last_path_;
  std::optional<Hasher> statements_;
  FileSetLine last_line_;  // Once it is the seal.
};

// What the workers share.
struct Reading {
  FileJob& job;
  const PathSet& selection;
  Reader& reader;          // For cut(),
  uint64_t bytes_cut = 0;  // and so is this.
  SealChecker checker;     // For write().
  std::atomic<bool> flawed = false;
};

class ListReader : public Worker {
 public:
  explicit ListReader(Reading& reading) : reading_(reading), keys_(reading.job.known_keys) {}

  bool cut(Turn& /*turn*/) override {
    if (reading_.flawed || !reading_.reader.cut(chunk_, kChunkBytes)) return false;
    // A stream of unknown length is taken to be half done.
    bytes_ahead_ = reading_.reader.bytes_left().value_or(reading_.bytes_cut);
    reading_.bytes_cut += chunk_.size();
    reach_ = reading_.reader.fraction_read();
    return true;
  }

  void work(Turn& /*turn*/) override {
    parsed_ = {};
    for (Record record; !parsed_.flaw && chunk_.next(record);) {
      parsed_.flaw = parse(record);
      parsed_.flaw_position = record.position;
    }
    verify();
    parsed_.positions = chunk_.positions();
    parsed_.reach = reach_;
  }

  void write() override {
    if (reading_.checker.add(parsed_)) return;
    reading_.flawed = true;
    reading_.reader.cancel();
  }

  void cancel() override { reading_.reader.cancel(); }

 private:
  std::optional<Failure> parse(const Record& record) {
    if (record.fault) return failure_of(*record.fault);
    try {
      parse_file_set_line(record.members, line_);
    } catch (const BadObject& bad) {
      if (!record.members.empty() && is_shard_note(record.members.back())) {
        return {{Reason::kBadSeal,
                 "this is a shard, which has no seal; join all of them with 'gpusign merge'"}};
      }
      return {{bad.newer_version ? Reason::kUnsupported : Reason::kMalformed, bad.detail}};
    }
    if (parsed_.seal) return after_seal();
    if (!parsed_.first_position) parsed_.first_position = record.position;
    if (line_.seal) {
      parsed_.seal = line_;
    } else {
      add_entry(record.position);
    }
    return std::nullopt;
  }

  void add_entry(uint64_t position) {
    const size_t start = parsed_.statements.size();
    append_entry_statement(parsed_.statements, line_.path, line_.content);
    const bool selected =
        reading_.selection.covers(line_.path) && reading_.job.range.contains(line_.path);
    ListedFile file{line_.path, line_.content};
    parsed_.rows.push_back({std::move(file), position, selected});
    if (!selected || !line_.is_signed) return;

    uint64_t& signer = parsed_.rows.back().file.signer;
    if (!is_fingerprint(line_.key)) {
      signer = ListedFile::kBadSignature;
    } else if (const KeyLookup& lookup = keys_.find(line_.key);
               lookup.result != KeyLookup::kFound) {
      signer = ListedFile::kUntrusted;
    } else {
      signer = lookup.known->cache_id;
      batch_.add_item(*lookup.known, std::string_view(parsed_.statements).substr(start),
                      line_.signature);
      row_of_item_.push_back(parsed_.rows.size() - 1);
    }
  }

  void verify() {
    const uint64_t items_ahead =
        bytes_ahead_ * batch_.items.size() / std::max<size_t>(chunk_.size(), 1);
    batch_.process(reading_.job.engine.get(), parsed_.tally, items_ahead);
    for (size_t item = 0; item < batch_.items.size(); ++item) {
      if (batch_.items[item].status == Status::kOk) continue;
      parsed_.rows[row_of_item_[item]].file.signer = ListedFile::kBadSignature;
    }
    batch_.clear();
    row_of_item_.clear();
  }

  Reading& reading_;
  KeyMemo keys_;
  Chunk chunk_;
  uint64_t bytes_ahead_ = 0;
  std::optional<double> reach_;
  FileSetLine line_;
  ListChunk parsed_;
  BatchBuilder batch_;
  std::vector<size_t> row_of_item_;
};

}  // namespace

void CheckedList::push(const ListedFile& file) {
  entries->write_sized(file.path);
  entries->write_value(file.content);
  entries->write_value(file.signer);
  ++entries_left;
}

bool CheckedList::pop(ListedFile& file) {
  if (entries_left == 0) return false;
  file.path = entries->read_sized();
  file.content = entries->read_value<Content>();
  file.signer = entries->read_value<uint64_t>();
  --entries_left;
  return true;
}

CheckedList check_list(FileJob& job, const PathSet& selection) {
  OpenInput open(job.inputs.front());
  Reading reading{job, selection, open.reader(), 0,
                  SealChecker(job, job.inputs.front(), selection)};
  job.summary.progress.begin_stage("list line");
  run_pipeline<ListReader>(job.engine.workers(), reading);
  job.summary.progress.begin_stage(job.kind.noun);
  return reading.checker.conclude();
}

}  // namespace gpusign
