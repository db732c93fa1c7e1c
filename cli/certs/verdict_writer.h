// Turns judged entries into lines of output, and counts them.
#pragma once

#include "cli/certs/judge.h"
#include "cli/job/job.h"
#include "formats/io/zstd_stream.h"

namespace gpusign::certs {

struct VerdictStyle {
  bool failures_only = false;
  bool signature_only = false;
  bool compressed = false;
};

// The part of each line that needs no number, which a worker can write before its turn.
class Descriptions {
 public:
  void describe(std::span<const Entry> entries, const VerdictStyle& style);
  [[nodiscard]] std::string_view operator[](size_t entry) const;

 private:
  std::string text_;
  std::vector<size_t> ends_;
  std::string file_member_;
  std::string name_;
};

// For the worker whose turn it is.
class VerdictWriter {
 public:
  VerdictWriter(Run& run, VerdictStyle style);

  [[nodiscard]] const VerdictStyle& style() const { return style_; }
  uint64_t next_number() { return ++numbered_; }
  // For the entries numbered so far, which are in a shard's first file.
  void count_lines_from(uint64_t origin) {
    origin_ = origin;
    last_from_origin_ = numbered_;
  }
  [[nodiscard]] uint64_t origin() const { return origin_; }

  // Counts a numbered entry in `tally`, and appends its line to `lines`.
  void render(const Entry& entry, std::string_view description, std::string& lines, Tally& tally);
  void write(std::string_view lines);
  void count(const Tally& tally) { run_.add(tally); }
  // It counts what has been read, settled or not.
  void show_progress(std::optional<double> fraction) { run_.show_progress(numbered_, fraction); }
  void finish();

 private:
  Run& run_;
  const VerdictStyle style_;
  uint64_t numbered_ = 0;
  uint64_t origin_ = 0;
  uint64_t last_from_origin_ = 0;
  std::optional<Compressor> compressor_;
  bool has_written_ = false;
};

}  // namespace gpusign::certs
