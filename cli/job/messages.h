// Messages that users supply: files as streams, and the screen that all pass before signing.
#pragma once

#include <mutex>

#include "cli/job/outcome.h"
#include "cli/job/root.h"
#include "cli/keys/prehash.h"
#include "gpu/api/batch.h"

namespace gpusign {

// A signature on a file set's statement is a seal, so whoever supplies messages could otherwise
// seal any tree. This fails a message that begins as a statement does.
Failure screen_message(Bytes message);

// A file's content as a message. A large one is open only while the engine reads it.
class FileSource : public MessageSource {
 public:
  // A file's plain content. If `screened`, reading fails if it begins as a set's statement does.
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

// Why a record's `file` cannot be read.
Failure unreadable_file(std::string_view path, const std::string& problem);

}  // namespace gpusign
