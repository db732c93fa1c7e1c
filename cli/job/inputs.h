// The inputs of a job: all checked at the start, each opened when its time comes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/output/output_file.h"
#include "cli/system/descriptor.h"
#include "formats/records/reader.h"

namespace gpusign {

struct Input {
  // Whether it has no size, and can be read only once.
  [[nodiscard]] bool is_stream() const { return !identity && !held && !fault; }

  std::string path;                      // "-" for standard input.
  std::string name;                      // For messages.
  std::optional<FileIdentity> identity;  // Of a regular file.
  uint64_t size = 0;                     // Of a regular file, or of the `part`.
  bool is_directory = false;
  std::optional<Fault> fault;        // Why a file in a directory is not to be opened.
  std::shared_ptr<Descriptor> held;  // A regular file that is read in the path's place.
  bool may_be_replaced = false;      // By the output, once that is whole.
  FilePart part;                     // What the job reads of it.
  unsigned threads = 1;              // How many may decode its zstd frames.
  InputKind kind = InputKind::kRecords;

  // What opening the input finds.
  Format format = Format::kJsonl;
  bool compressed = false;
  uint64_t origin = 0;  // The byte from which its lines are counted.

  // What reading the input finds.
  uint64_t line_feeds = 0;
  bool cut_short = false;  // A fault ended the reading.
  bool has_records = false;
};

// Throws UsageError if it is missing or closed to us.
Input check_input(const std::string& path, bool may_be_directory = false);

// Checks each path in the same way. An empty list means standard input.
std::vector<Input> check_inputs(const std::vector<std::string>& paths);

// "name:12" for a line of JSONL, "name: record 12" in an archive. `position` counts from 0.
std::string locate(const Input& input, uint64_t position);
// What follows a line's number if it is counted from `origin`. Nothing for 0.
std::string origin_clause(uint64_t origin);

// `flags` are for open(2). Not open, with errno set, on failure.
Descriptor try_to_open(const Input& input, int flags = 0);

// Throws UsageError.
Descriptor open_input(const Input& input);

// The first record, if there is one. It lasts as long as `chunk`. Throws UsageError if the input
// cannot be read.
std::optional<Record> first_record(Reader& reader, Chunk& chunk, const std::string& name);

// An input of records.
class OpenInput {
 public:
  // Blocks until a pipe has its first bytes.
  explicit OpenInput(Input& input);

  Reader& reader() { return reader_; }
  void cancel() { reader_.cancel(); }

 private:
  Descriptor descriptor_;
  Reader reader_;
};

}  // namespace gpusign
