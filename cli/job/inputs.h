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
  std::string path;                      // "-" for standard input.
  std::string name;                      // For messages.
  std::optional<FileIdentity> identity;  // For a regular file,
  uint64_t size = 0;                     // and so is this.
  Format format = Format::kJsonl;        // Known once it has been opened,
  bool compressed = false;               // and so is this.
  bool is_directory = false;             // Only verify-certs takes one.

  std::shared_ptr<Descriptor> held;  // A regular file that is read in the path's place.
  FilePart part;                     // What a shard reads of it.
  // Known once that has been read, and as in a ShardNote.
  uint64_t origin = 0;
  uint64_t line_feeds = 0;
  bool cut_short = false;
  bool has_records = false;
};

// Throws UsageError if it is missing or closed to us.
Input check_input(const std::string& path, bool may_be_directory = false);

// No paths is standard input.
std::vector<Input> check_inputs(const std::vector<std::string>& paths);

// "name:12" for a line of JSONL, "name: record 12" in an archive. `position` counts from 0.
std::string locate(const Input& input, uint64_t position);
// What follows a line's number if it is counted from `origin`. Nothing for 0.
std::string origin_clause(uint64_t origin);

// `held` from its start if there is one, and else `path`, where "-" is standard input. `flags` are
// for open(2). Not open, with errno set, on failure.
Descriptor open_to_read(const std::string& path, const Descriptor* held, int flags = 0);

// For an input that holds no records. Throws UsageError.
Descriptor open_input(const Input& input);

class OpenInput {
 public:
  // Blocks until a pipe has its first bytes.
  explicit OpenInput(Input& input);

  Reader& reader() { return reader_; }

 private:
  Descriptor descriptor_;
  Reader reader_;
};

}  // namespace gpusign
