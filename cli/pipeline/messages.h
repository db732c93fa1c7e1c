// Gives an item the message of its record, which is a value or a file.
#pragma once

#include <deque>
#include <mutex>

#include "cli/output_file.h"
#include "cli/pipeline/fields.h"
#include "cli/pipeline/prehash.h"
#include "cli/pipeline/root.h"

namespace gpusign {

// A file too large for a batch. It is open only while it is read.
class FileSource : public MessageSource {
 public:
  FileSource(const Root& root, std::string_view path, const struct stat& status)
      : root_(root), path_(path), status_(status) {}
  // Gives the pre-hashed form of `file`'s content.
  FileSource(const FileSource& file, const Prehash& hash)
      : root_(file.root_), path_(file.path_), status_(file.status_), hash_(&hash) {}

  bool read(const Sink& sink) override;
  // Why read() failed.
  [[nodiscard]] std::string failure() const;

 private:
  bool read_content(const Sink& sink);

  const Root& root_;
  std::string path_;
  struct stat status_;
  const Prehash* hash_ = nullptr;

  mutable std::mutex mutex_;  // A message that is tried under several keys has several readers.
  std::string problem_;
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
