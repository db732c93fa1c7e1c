#include "cli/files/list_checker.h"

#include <atomic>

#include "cli/files/seals.h"
#include "cli/job/batch_builder.h"
#include "cli/job/pipeline.h"
#include "formats/shard/note.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

constexpr size_t kChunkBytes = size_t{4} << 20;

// A chunk, parsed up to its first fault.
struct ListChunk {
  struct Row {
    ListedFile file;
    uint64_t position;
    bool selected;
  };

  std::vector<Row> rows;
  std::string statements;
  std::vector<std::pair<FileSetLine, uint64_t>> seals;  // With their positions. No row follows.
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
    std::vector<FileSetLine>& seals = list_.seal_lines;
    for (const ListChunk::Row& row : chunk.rows) {
      if (!seals.empty()) return stop(after_seal(), row.position);
      if (!add(row)) return stop({Reason::kBadSeal, "the entry is out of place"}, row.position);
    }
    entries_.add_statements(chunk.statements);
    for (auto& [line, position] : chunk.seals) {
      if (!seals.empty() && line.seal.value().version == 1) return stop(after_seal(), position);
      if (seals.size() == kMaxSeals) {
        return stop({Reason::kTooLarge, "it has more than the limit of 64 seals"}, position);
      }
      seals.push_back(std::move(line));
    }
    if (chunk.flaw) return stop(*chunk.flaw, chunk.flaw_position);
    position_ += chunk.positions;
    job_.summary.progress.update(entries_.count(), chunk.reach);
    return true;
  }

  CheckedList conclude() {
    if (!list_.flaws.empty()) {
      if (list_.flaws.front().reason != Reason::kBadSeal) {
        reject("the seal cannot be checked, because the list cannot be read whole");
      }
    } else if (!list_.seal_lines.empty()) {
      const Failure failure = judge_seals(job_, entries_, list_);
      if (!failure.ok()) reject(failure.detail, failure.reason);
    } else if (entries_.count() == 0) {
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
  // False if it is out of place.
  bool add(const ListChunk::Row& row) {
    const std::string& path = row.file.path;
    if (job_.is_output(path)) {
      throw UsageError("refusing to write to " + quote_path(path) + ": it is a signed file");
    }
    // If any entry is within a path, then the first that does not precede it is.
    for (; next_selected_ < selection_.size(); ++next_selected_) {
      const std::string& selected = selection_[next_selected_];
      if (path_precedes(path, selected)) break;
      if (!is_within(path, selected)) list_.unmatched.push_back(selected);
    }
    if (row.selected) list_.entries.push(row.file);
    return entries_.admit(row.file);
  }

  bool stop(const Failure& flaw, uint64_t position) {
    list_.flaws.push_back({flaw.reason, locate(input_, position_ + position) + ": " + flaw.detail});
    return false;
  }

  void reject(const std::string& detail, Reason reason = Reason::kBadSeal) {
    list_.flaws.push_back({reason, input_.name + ": " + detail});
  }

  FileJob& job_;
  const Input& input_;
  const std::vector<std::string>& selection_;
  size_t next_selected_ = 0;

  CheckedList list_;
  Tally tally_;
  uint64_t position_ = 0;  // Of the next chunk.
  EntrySum entries_;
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
  explicit ListReader(Reading& reading) : reading_(reading), keys_(*reading.job.trusted) {}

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
    if (line_.seal) {
      parsed_.seals.emplace_back(line_, record.position);
    } else if (!parsed_.seals.empty()) {
      return after_seal();
    } else {
      add_entry(record.position);
    }
    return std::nullopt;
  }

  void add_entry(uint64_t position) {
    const size_t start = parsed_.statements.size();
    const ListDemands& demands = reading_.job.demands;
    const std::string& path = line_.entry.path;
    append_entry_statement(parsed_.statements, line_.entry);
    const bool selected = reading_.selection.covers(path) != demands.keeps_others &&
                          reading_.job.range.contains(path);
    parsed_.rows.push_back({{line_.entry, ListedFile::kUnsigned, {}}, position, selected});
    if (selected && demands.keeps_lines) line_.append_to(parsed_.rows.back().file.line);
    if (!selected || !line_.is_signed || demands.keeps_others) return;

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

void EntryQueue::push(const ListedFile& file) {
  spill_->write_value(static_cast<uint8_t>(file.version));
  spill_->write_sized(file.path);
  spill_->write_value(file.content);
  spill_->write_value(file.signer);
  spill_->write_sized(file.line);
  if (size_++ == 0) first_path_ = file.path;
}

bool EntryQueue::pop(ListedFile& file) {
  if (size_ == 0) return false;
  file.version = spill_->read_value<uint8_t>();
  file.path = spill_->read_sized();
  file.content = spill_->read_value<Content>();
  file.signer = spill_->read_value<uint64_t>();
  file.line = spill_->read_sized();
  --size_;
  return true;
}

bool is_sound(FileJob& job, const CheckedList& list) {
  if (list.flaws.empty()) return true;
  job.summary.tally.add(list.flaws.front().reason);
  job.summary.show_error(list.flaws.front().detail);
  job.withhold_output("the list is rejected, so nothing is signed", Exit::kInvalid);
  return false;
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
