// Turns judged entries into lines of output, and counts them.
#pragma once

#include "cli/certs/judge.h"
#include "cli/pipeline/run.h"
#include "formats/zstd_stream.h"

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

  // Counts a numbered entry in `tally`, and appends its line to `lines`.
  void render(const Entry& entry, std::string_view description, std::string& lines, Tally& tally);
  void write(std::string_view lines);
  void count(const Tally& tally) { run_.count(tally); }
  void finish();

 private:
  Run& run_;
  const VerdictStyle style_;
  uint64_t numbered_ = 0;
  std::optional<Compressor> compressor_;
  bool has_written_ = false;
};

}  // namespace gpusign::certs
