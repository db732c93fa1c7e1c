// Gives an item the message of its record, which is a value or a file.
#pragma once

#include <deque>
#include <mutex>

#include "cli/job/root.h"
#include "cli/keys/prehash.h"
#include "cli/output/output_file.h"
#include "cli/records/fields.h"

namespace gpusign {

// A file's content as a message. A large one is open only while the engine reads it.
class FileSource : public MessageSource {
 public:
  // If `screened`, each reading fails if it begins as a file set's statement does.
  FileSource(const Root& root, std::string_view path, const struct stat& status, bool screened)
      : root_(root), path_(path), status_(status), screened_(screened) {}
  // Gives the pre-hashed form of `file`'s content.
  FileSource(const FileSource& file, const Prehash& hash)
      : FileSource(file.root_, file.path_, file.status_, file.screened_) {
    hash_ = &hash;
  }

  // Whether the content is better copied into the batch, by read_from().
  [[nodiscard]] bool is_small() const { return status_.st_size <= off_t{16} << 10; }

  bool read(const Sink& sink) override;
  bool read_from(const RootFile& file, const Sink& sink);

  // Why a reading failed.
  [[nodiscard]] Failure failure() const;

 private:
  const Root& root_;
  std::string path_;
  struct stat status_;
  bool screened_;
  const Prehash* hash_ = nullptr;
  mutable std::mutex mutex_;  // A message that is tried under several keys has several readers.
  std::string problem_;
  bool is_statement_ = false;
};

// Belongs to one worker.
class MessageLoader {
 public:
  // A record that names one of `outputs` ends the job with a UsageError.
  MessageLoader(const Root& root, std::span<const FileIdentity> outputs)
      : root_(root), outputs_(outputs) {}

  // For a new, empty batch.
  void clear() { sources_.clear(); }

  // Sets the item's message or its source, or fails the entry.
  bool load(const Member& member, Entry& entry, Batch& batch, Item& item);

  // Puts a source that pre-hashes in place of the item's. The engine then hashes files in parallel.
  void prehash_source(const Prehash& hash, Item& item);

  // Fails the entry for an item of ours that came back as Status::kUnreadable.
  static void fail_unreadable(const Item& item, Entry& entry);

 private:
  const Root& root_;
  std::span<const FileIdentity> outputs_;
  Decoder path_;
  std::deque<FileSource> sources_;
};

}  // namespace gpusign
