// Cuts the input into chunks: a piece of a large file, or several small files.
#pragma once

#include <mutex>

#include "cli/certs/bundle_files.h"
#include "cli/certs/judge.h"
#include "formats/x509/bundle.h"

namespace gpusign::certs {

// The worker that has a chunk also reads and decodes it.
class BundleChunk {
 public:
  BundleChunk() { encoded_.make_pinnable(); }

  // Replaces the objects by the next batch of them, which last until the next call. False if the
  // chunk has no more after these.
  bool fill(std::vector<InputObject>& objects);
  // The memory that their encodings lie in.
  HostBuffer& encoded() { return encoded_.pages(); }

  // The pieces of one large file share a number. Lines count from the start of each.
  [[nodiscard]] size_t file_number() const { return file_number_; }
  [[nodiscard]] uint64_t line_feeds() const { return line_feeds_; }
  // A guess at how many times as much input is still to be cut.
  [[nodiscard]] double chunks_to_follow() const { return chunks_to_follow_; }
  // How much of the input has been cut with it, unless there is a stream.
  [[nodiscard]] std::optional<double> reach() const { return reach_; }

 private:
  friend class BundleFeed;

  // Where an object's bytes end in `encoded_`, and its id in `ids_`.
  struct Ends {
    size_t encoded = 0;
    size_t id = 0;
  };

  bool next_piece();
  void add(std::vector<InputObject>& objects) const;

  std::vector<Input> files_;
  size_t opened_ = 0;
  std::shared_ptr<OpenBundle> open_;
  bool cuts_for_itself_ = false;  // Otherwise the feed has cut its one piece.
  size_t file_number_ = 0;
  bool excuses_blank_ = false;
  double chunks_to_follow_ = 0;
  std::optional<double> reach_;

  x509::BundlePiece piece_;
  bool piece_waits_ = false;
  std::optional<x509::BundleScanner> scanner_;
  x509::Found found_;
  uint64_t line_feeds_ = 0;  // In the file's pieces that have been scanned.
  Buffer encoded_;
  Buffer ids_;
  std::vector<Ends> ends_;
};

class BundleFeed {
 public:
  // With `excuses_blank`, a file of nothing but white space gets no verdict.
  BundleFeed(FileWalk& walk, bool excuses_blank) : walk_(walk), excuses_blank_(excuses_blank) {}

  // Cuts the next chunk; false at the end. Only one thread at a time may call it.
  bool cut(BundleChunk& chunk);

  // From any thread. A cut that waits for input throws InputCancelled.
  void cancel() { open_.cancel(); }

  // Where the lines of the first file are counted from, and the last file that was cut.
  uint64_t origin = 0;
  std::optional<Input> last;

 private:
  bool cut_piece(BundleChunk& chunk);
  bool gather_small_files(BundleChunk& chunk);

  FileWalk& walk_;
  const bool excuses_blank_;
  bool is_large_ = false;   // `last` is open, or next to be.
  bool is_begun_ = false;   // Some of it has been cut.
  size_t files_begun_ = 0;  // A chunk of small files counts as one.
  uint64_t bytes_cut_ = 0;
  CurrentInput<OpenBundle> open_;
};

}  // namespace gpusign::certs
