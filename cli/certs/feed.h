// Deals the input out to the workers: a large file in pieces, and small files several at a time.
#pragma once

#include <mutex>

#include "cli/certs/bundle_files.h"
#include "cli/certs/judge.h"

namespace gpusign::certs {

// One worker's part of the input, which that worker reads and decodes.
class Share {
 public:
  // Replaces the entries by the next batch of them, which last until the next call. False if the
  // share has no more after these.
  bool fill(std::vector<Entry>& entries);

  // Lines count from the start of the share if it goes on with the file of the one before.
  [[nodiscard]] bool continues_file() const { return continues_file_; }
  [[nodiscard]] uint64_t line_feeds() const { return line_feeds_; }
  // A guess at how many times as much input is still to be dealt.
  [[nodiscard]] double shares_to_follow() const { return shares_to_follow_; }
  // How much of the input has been dealt with it, unless there is a stream.
  [[nodiscard]] std::optional<double> reach() const { return reach_; }
  // The byte from which the lines of its file are counted.
  [[nodiscard]] uint64_t origin() const { return open_ ? open_->origin() : 0; }

 private:
  friend class Feed;

  bool next_piece();
  void add(std::vector<Entry>& entries) const;

  std::vector<BundleFile> files_;
  size_t opened_ = 0;
  std::shared_ptr<OpenBundle> open_;
  bool cuts_for_itself_ = false;  // Otherwise the feed has cut its one piece.
  bool continues_file_ = false;
  bool excuses_blank_ = false;
  double shares_to_follow_ = 0;
  std::optional<double> reach_;

  x509::BundlePiece piece_;
  bool piece_waits_ = false;
  std::optional<x509::BundleScanner> scanner_;
  x509::BundleEntry found_;
  uint64_t line_feeds_ = 0;  // In the file's pieces that have been scanned.
  Buffer encoded_;
  std::vector<size_t> ends_;  // Of each entry in `encoded_`.
};

class Feed {
 public:
  Feed(std::span<const Input> inputs, const Outputs& outputs, bool allow_empty,
       const std::optional<Division>& division = std::nullopt);

  // One thread at a time. False at the end.
  bool deal(Share& share);
  // From any thread. A deal that waits for input throws InputCancelled.
  void cancel();

  // Of the last file that was dealt: whether an earlier shard has its start,
  [[nodiscard]] bool continues() const { return continues_; }
  // and whether a fault ended its reading.
  [[nodiscard]] bool cut_short() const { return cut_short_; }

  // For the note of a shard that stopped short of the next one's part. Else empty.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const FileWalk& walk() const { return walk_; }

 private:
  bool deal_piece(Share& share);
  bool deal_small_files(Share& share);
  void set_open(std::shared_ptr<OpenBundle> bundle);

  FileWalk walk_;
  bool excuses_blank_;
  std::optional<BundleFile> large_;  // Open, or next to be.
  bool is_begun_ = false;            // Some of it has been dealt.
  uint64_t bytes_dealt_ = 0;
  bool continues_ = true;
  bool cut_short_ = false;
  std::string failure_;

  std::mutex cancel_mutex_;           // Guards this group.
  std::shared_ptr<OpenBundle> open_;  // Only the dealing thread changes it.
  bool cancelled_ = false;
};

}  // namespace gpusign::certs
