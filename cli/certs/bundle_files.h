// The files behind the inputs of verify-certs, some of which are directories.
#pragma once

#include "cli/shards/division.h"
#include "formats/x509/bundle.h"

namespace gpusign::certs {

// "name:12", or just the name if there is no line. Lines count from 0, and on from `earlier_lines`.
std::string locate(std::string_view name, std::optional<uint64_t> line, uint64_t earlier_lines = 0);

struct BundleFile {
  std::string path;  // "-" for standard input.
  std::string name;
  std::optional<uint64_t> size;                // For a regular file.
  std::optional<Fault> fault;                  // Why it is not to be opened.
  std::shared_ptr<Descriptor> held = nullptr;  // As in an Input,
  FilePart part = {};                          // and so is this.
};

// Not open, with errno set, on failure.
Descriptor open_bundle(const BundleFile& file);

// What the run itself writes, which a walk may come upon.
struct Outputs {
  std::span<const FileIdentity> targets;
  std::vector<FileIdentity> temporaries;  // These are passed over.
};

// Gives the files in order, those of a directory by the bytes of their names. In a directory, a
// link to a file is followed; a link to a directory, a FIFO or a device is a fault.
class FileWalk {
 public:
  // With a `division` it gives only the files that have a part in that.
  FileWalk(std::span<const Input> inputs, const Outputs& outputs, bool allow_empty = true,
           const std::optional<Division>& division = std::nullopt);

  // Throws UsageError on meeting the target of an output.
  std::optional<BundleFile> next();
  // For two walks with a division that have ended. Throws UsageError unless they met the same
  // sizes, since a shard's borders would else have moved from one to the other.
  void expect_same_as(const FileWalk& other) const;

  // A guess at the bytes in the files still to come.
  [[nodiscard]] uint64_t bytes_left() const;

 private:
  struct Directory {
    std::string prefix;
    std::vector<std::string> names;  // Those not yet given, last first.
  };

  std::optional<BundleFile> next_of_all();
  std::optional<BundleFile> visit(const Input& input);
  std::optional<BundleFile> visit(const std::string& path);
  std::optional<BundleFile> enter(const std::string& path);

  std::span<const Input> inputs_;  // Those not yet begun,
  uint64_t input_bytes_ = 0;       // and their size.
  const Outputs& outputs_;
  const bool reports_empty_;
  const Input* barren_ = nullptr;  // A directory that has given no file so far.
  std::vector<Directory> directories_;
  uint64_t last_size_ = 0;
  std::optional<Division> division_;
  uint64_t weight_given_ = 0;
  uint64_t sizes_ = 0;  // A checksum.
  std::string first_fault_;
};

// A file that cannot be opened gives one piece, with the fault.
class OpenBundle {
 public:
  OpenBundle(const BundleFile& file, size_t max_object_bytes);

  bool cut(x509::BundlePiece& piece, size_t target_bytes = x509::kMaxPieceTarget);
  void cancel();
  [[nodiscard]] std::optional<uint64_t> bytes_left() const;
  // The byte from which lines are counted.
  [[nodiscard]] uint64_t origin() const { return cutter_ ? cutter_->origin() : 0; }

 private:
  Descriptor descriptor_;
  std::optional<Fault> fault_;
  std::optional<x509::BundlePartCutter> cutter_;
};

}  // namespace gpusign::certs
