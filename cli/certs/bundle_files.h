// The files behind the inputs of verify-certs, some of which are directories.
#pragma once

#include "cli/job/inputs.h"
#include "cli/job/job.h"
#include "cli/job/outputs.h"
#include "formats/x509/bundle.h"

namespace gpusign::certs {

// "name:12", or just the name if there is no line. Lines count from 0, and on from `earlier_lines`.
std::string locate(std::string_view name, std::optional<uint64_t> line, uint64_t earlier_lines = 0);

// Opens a bundle. On failure the descriptor is not open, and errno says why.
Descriptor open_bundle(const Input& file);

// Gives the files in order, those of a directory by the bytes of their names. In a directory, a
// link to a file is followed; a link to a directory, a FIFO or a device is a fault. So is a
// directory with no file, beside other inputs and without --allow-empty.
class FileWalk {
 public:
  FileWalk(const Job& job, std::span<const Input> inputs);
  virtual ~FileWalk() = default;

  // Throws UsageError on meeting a file that an output will replace.
  virtual std::optional<Input> next();

  // A guess at the bytes in the files still to come.
  [[nodiscard]] virtual uint64_t bytes_left() const;

 private:
  struct Directory {
    std::string prefix;
    std::vector<std::string> names;  // Those not yet given, last first.
  };

  std::optional<Input> visit(const std::string& path);
  std::optional<Input> enter(const std::string& path);

  const Outputs& outputs_;
  std::vector<FileIdentity> temporaries_;  // The outputs, while they are written.
  std::span<const Input> inputs_;          // Those not yet begun.
  uint64_t input_bytes_ = 0;               // Their size.
  const bool reports_empty_;
  const unsigned threads_;
  std::vector<Directory> directories_;
  uint64_t last_size_ = 0;
};

// A file that cannot be opened gives one piece, with the fault.
class OpenBundle {
 public:
  OpenBundle(const Input& file, size_t max_object_bytes);

  void take_no_records();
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
