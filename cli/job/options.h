// What sets one job apart from another: its kind, and the options that all jobs share.
#pragma once

#include "formats/records/reader.h"
#include "gpu/api/cards.h"

namespace gpusign {

struct JobKind {
  // What a line of the output is.
  enum Lines : uint8_t { kRecords, kVerdicts, kList, kPayloads, kTokens };

  [[nodiscard]] bool verifies() const { return lines == kVerdicts || lines == kPayloads; }
  [[nodiscard]] bool writes_text() const { return lines == kPayloads || lines == kTokens; }
  // Where the output has no place for errors, all of them go to standard error.
  [[nodiscard]] bool shows_all_errors() const { return lines != kRecords && lines != kVerdicts; }

  std::string_view command;
  Lines lines;
  std::string_view success;          // The word for a record that went well.
  std::string_view noun = "record";  // What is counted. Its plural adds an s.
  const char* option = "";           // What turns the command's usual job into this one.
};

enum class BackendChoice : uint8_t { kAuto, kGpu, kCpu };

struct EngineOptions {
  BackendChoice backend = BackendChoice::kAuto;
  Cards cards;
  unsigned threads = 1;  // The parser's default is every core that the process may use.
};

struct JobOptions : EngineOptions {
  std::vector<std::string> inputs;  // None, or "-", is standard input.
  std::string output;               // Empty, or "-", is standard output.
  std::optional<Format> format;
  std::string report;
  bool failures_only = false;
  bool allow_empty = false;
  bool quiet = false;
};

}  // namespace gpusign
