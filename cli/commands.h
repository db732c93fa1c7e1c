// Each command's options, already parsed, and its entry point.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/diagnostics.h"
#include "formats/reader.h"

namespace gpusign {

enum class BackendChoice : uint8_t { kAuto, kGpu, kCpu };

// Shared by the commands that stream records.
struct JobOptions {
  std::vector<std::string> inputs;  // None, or "-", is standard input.
  std::string output;               // Empty, or "-", is standard output.
  std::optional<Format> format;
  std::string report;
  BackendChoice backend = BackendChoice::kAuto;
  unsigned threads = 1;  // The parser's default is every core that the process may use.
  bool allow_empty = false;
  bool quiet = false;
};

struct SignOptions {
  JobOptions job;
  std::string keyring;  // Empty for the default.
  std::vector<std::string> keys;
  std::string root = ".";
  bool deterministic = false;
};

struct VerifyOptions {
  JobOptions job;
  std::string keyring;
  std::vector<std::string> keys;
  std::string root = ".";
  bool inline_keys = false;
  bool failures_only = false;
};

struct InspectOptions {
  JobOptions job;
  bool json = false;
};

struct BenchOptions {
  std::vector<std::string> algorithms;  // None is all.
  std::vector<std::string> operations;  // "keygen", "sign", "verify"; none is all.
  BackendChoice backend = BackendChoice::kAuto;  // Auto is every back end present.
  unsigned threads = 1;
  size_t batch = 0;  // Records in a batch; 0 for the default.
  bool json = false;
};

Exit run_sign(const SignOptions& options);
Exit run_verify(const VerifyOptions& options);
Exit run_convert(const JobOptions& options);
Exit run_inspect(const InspectOptions& options);
Exit run_bench(const BenchOptions& options);
Exit run_selftest(BackendChoice backend);

}  // namespace gpusign
