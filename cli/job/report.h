// The summary of a job, for people and for programs.
#pragma once

#include <string>

#include "cli/job/outcome.h"

namespace gpusign {

struct JobKind {
  std::string_view command;
  std::string_view success;  // The word for a record that went well.
  bool has_invalid = false;
  std::string_view noun = "record";  // What is counted. Its plural adds an s.
  bool shows_all_errors = false;     // For a command whose output has no place for them.
};

struct Report {
  JobKind kind;
  Tally tally;
  double seconds = 0;
  Exit exit_status = Exit::kOk;
};

// "3 records: 2 valid, 1 invalid (1 bad_signature), 0 errors; cpu, 0.01 s, 300 records/s"
std::string summary_line(const Report& report);

std::string to_json(const Report& report);

}  // namespace gpusign
