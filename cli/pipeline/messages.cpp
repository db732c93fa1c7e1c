#include "cli/pipeline/messages.h"

#include <algorithm>

namespace gpusign {
namespace {

constexpr size_t kMaxCopiedBytes = size_t{16} << 10;
constexpr size_t kMaxShownPathBytes = 512;

std::string cannot_read(std::string_view path, const std::string& problem) {
  const std::string shown =
      path.size() > kMaxShownPathBytes ? quote_name(path) : '"' + printable(path) + '"';
  return "cannot read file " + shown + ": " + problem;
}

}  // namespace

bool FileSource::read(const Sink& sink) {
  if (hash_ == nullptr) return read_content(sink);
  Prehasher hasher;
  hasher.begin(*hash_);
  if (!read_content([&](Bytes part) { hasher.update(part); })) return false;
  sink(hasher.finish().bytes());
  return true;
}

bool FileSource::read_content(const Sink& sink) {
  const RootFile file = root_.open(path_);
  std::string problem = file.descriptor ? file.stream(status_, sink) : file.problem;
  if (problem.empty()) return true;
  const std::scoped_lock lock(mutex_);
  problem_ = std::move(problem);
  return false;
}

std::string FileSource::failure() const {
  const std::scoped_lock lock(mutex_);
  // With no problem of its own, a scheme that reads twice found the two readings to differ.
  return cannot_read(path_, problem_.empty() ? kChangedWhileRead : problem_);
}

bool MessageLoader::load(const Member& member, Entry& entry, Batch& batch, Item& item) {
  if (member.field != Field::kFile) return decode_into(batch, member, entry, item.message);
  if (!path_.decode(member, entry)) return false;

  const std::string_view path = path_.text();
  const RootFile file = root_.open(path);
  if (!file.descriptor) return entry.fail(Reason::kUnreadable, cannot_read(path, file.problem));
  const FileIdentity identity{file.status.st_dev, file.status.st_ino};
  if (std::count(outputs_.begin(), outputs_.end(), identity) != 0) {
    throw UsageError("refusing to overwrite " + std::string(path) + ": it is a record's \"file\"");
  }

  const auto size = static_cast<size_t>(file.status.st_size);
  if (size > kMaxCopiedBytes) {
    item.source = &sources_.emplace_back(root_, path, file.status);
    return true;
  }
  item.message = Batch::append(batch.input, size);
  uint8_t* out = batch.input_at(item.message).data();
  const std::string problem =
      file.stream(file.status, [&](Bytes part) { out = std::copy(part.begin(), part.end(), out); });
  return problem.empty() || entry.fail(Reason::kUnreadable, cannot_read(path, problem));
}

void MessageLoader::prehash_source(const Prehash& hash, Item& item) {
  item.source = &sources_.emplace_back(*static_cast<const FileSource*>(item.source), hash);
}

void MessageLoader::fail_unreadable(const Item& item, Entry& entry) {
  entry.fail(Reason::kUnreadable, static_cast<const FileSource*>(item.source)->failure());
}

}  // namespace gpusign
