#include "cli/records/messages.h"

#include <algorithm>

#include "formats/file_set/file_set.h"

namespace gpusign {
namespace {

constexpr size_t kMaxShownPathBytes = 512;

std::string quote_file(std::string_view path) {
  return path.size() > kMaxShownPathBytes ? quote_name(path) : '"' + printable(path) + '"';
}

std::string cannot_read(std::string_view path, const std::string& problem) {
  return "cannot read file " + quote_file(path) + ": " + problem;
}

// Watches the bytes of a message on their way to the signer. A signature on a statement is a seal,
// so whoever supplies messages could otherwise seal any tree.
class StatementScreen {
 public:
  static Failure refusal(const std::string& what) {
    return {Reason::kUnsupported,
            what + " begins like the signed bytes of a file set, which only a list may have"};
  }

  StatementScreen& see(Bytes part) {
    const std::string_view front = as_text(part).substr(0, awaited_.size());
    matches_ = matches_ && awaited_.starts_with(front);
    awaited_.remove_prefix(front.size());
    return *this;
  }
  [[nodiscard]] bool passes() const { return !matches_ || !awaited_.empty(); }

 private:
  std::string_view awaited_ = kStatementPrefix;
  bool matches_ = true;
};

}  // namespace

bool FileSource::read(const Sink& sink) {
  if (hash_ == nullptr) return read_from(root_.open(path_), sink);
  Prehasher hasher;
  hasher.begin(*hash_);
  if (!read_from(root_.open(path_), [&](Bytes part) { hasher.update(part); })) return false;
  sink(hasher.finish().bytes());
  return true;
}

bool FileSource::read_from(const RootFile& file, const Sink& sink) {
  StatementScreen screen;
  const auto pass_on = [&](Bytes part) {
    if (!screened_ || screen.see(part).passes()) sink(part);
  };
  std::string problem = file.descriptor ? file.stream(status_, pass_on) : file.problem;
  if (problem.empty() && screen.passes()) return true;
  const std::scoped_lock lock(mutex_);
  problem_ = std::move(problem);
  is_statement_ = !screen.passes();
  return false;
}

Failure FileSource::failure() const {
  const std::scoped_lock lock(mutex_);
  if (is_statement_) return StatementScreen::refusal(quote_file(path_));
  // With no problem of its own, a scheme that reads twice found the two readings to differ.
  return {Reason::kUnreadable, cannot_read(path_, problem_.empty() ? kChangedWhileRead : problem_)};
}

bool MessageLoader::load(const Member& member, Entry& entry, Batch& batch, Item& item) {
  const bool signing = batch.operation == Operation::kSign;
  if (member.field != Field::kFile) {
    return decode_into(batch, member, entry, item.message) &&
           (!signing || StatementScreen().see(batch.input_at(item.message)).passes() ||
            entry.fail(StatementScreen::refusal("the message")));
  }
  if (!path_.decode(member, entry)) return false;

  const std::string_view path = path_.text();
  const RootFile file = root_.open(path);
  if (!file.descriptor) return entry.fail(Reason::kUnreadable, cannot_read(path, file.problem));
  const FileIdentity identity{file.status.st_dev, file.status.st_ino};
  if (std::count(outputs_.begin(), outputs_.end(), identity) != 0) {
    throw UsageError("refusing to overwrite " + std::string(path) + ": it is a record's \"file\"");
  }

  FileSource source(root_, path, file.status, signing);
  if (!source.is_small()) {
    item.source = &sources_.emplace_back(root_, path, file.status, signing);
    return true;
  }
  item.message = Batch::append(batch.input, file.status.st_size);
  uint8_t* out = batch.input_at(item.message).data();
  const auto copy = [&](Bytes part) { out = std::copy(part.begin(), part.end(), out); };
  return source.read_from(file, copy) || entry.fail(source.failure());
}

void MessageLoader::prehash_source(const Prehash& hash, Item& item) {
  item.source = &sources_.emplace_back(*static_cast<const FileSource*>(item.source), hash);
}

void MessageLoader::fail_unreadable(const Item& item, Entry& entry) {
  entry.fail(static_cast<const FileSource*>(item.source)->failure());
}

}  // namespace gpusign
