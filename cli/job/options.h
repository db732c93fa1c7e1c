// Each command's options, already parsed, and its entry point.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/terminal/diagnostics.h"
#include "formats/records/reader.h"
#include "gpu/api/cards.h"
#include "gpu/base/secret.h"

namespace gpusign {

enum class BackendChoice : uint8_t { kAuto, kGpu, kCpu };

// Part `index` of `count`, from 1.
struct Shard {
  uint32_t index;
  uint32_t count;
};

// Shared by the commands that stream records.
struct JobOptions {
  std::vector<std::string> inputs;  // None, or "-", is standard input.
  std::string output;               // Empty, or "-", is standard output.
  std::optional<Format> format;
  std::string report;
  std::string keyring;  // Empty for the default.
  BackendChoice backend = BackendChoice::kAuto;
  Cards cards;
  std::optional<Shard> shard;
  unsigned threads = 1;  // The parser's default is every core that the process may use.
  bool allow_empty = false;
  bool quiet = false;
};

struct SignOptions {
  JobOptions job;
  std::vector<std::string> keys;
  std::string root = ".";
  bool deterministic = false;
};

struct VerifyOptions {
  JobOptions job;
  std::vector<std::string> keys;
  std::string root = ".";
  bool inline_keys = false;
  bool failures_only = false;
};

struct InspectOptions {
  JobOptions job;
  bool json = false;
};

struct MergeOptions {
  JobOptions job;
  std::vector<std::string> keys;  // At most one.
  bool force = false;
};

struct BenchOptions {
  std::vector<std::string> algorithms;           // None is all.
  std::vector<std::string> operations;           // "keygen", "sign", "verify"; none is all.
  std::optional<bool> distinct_keys;             // Unset is both.
  BackendChoice backend = BackendChoice::kAuto;  // Auto is every back end present.
  Cards cards;
  unsigned threads = 1;
  size_t batch = 0;  // Records in a batch; 0 for the default.
  bool json = false;
};

struct SelftestOptions {
  BackendChoice backend = BackendChoice::kAuto;  // Auto is every back end present.
  Cards cards;
};

struct KeygenOptions {
  std::string keyring;
  std::string name;
  std::string algorithm = "falcon-512";
  size_t count = 0;  // 0 for the one key NAME.
  SecretBytes seed;  // Empty, or kSeedBytes.
  bool encrypt = false;
  bool allow_research = false;
  unsigned threads = 1;
  bool quiet = false;
};

// Each of the `keys` commands uses some of these.
struct KeysOptions {
  std::string keyring;
  std::string name;
  std::string file;
  std::string algorithm;  // Empty to take it from the file.
  bool allow_research = false;
  bool secret = false;
  bool encrypt = false;
  bool decrypt = false;
  bool raw = false;
  bool json = false;
};

Exit run_keygen(const KeygenOptions& options);
Exit run_keys_list(const KeysOptions& options);
Exit run_keys_show(const KeysOptions& options);
Exit run_keys_remove(const KeysOptions& options);
Exit run_keys_export(const KeysOptions& options);
Exit run_keys_import(const KeysOptions& options);
Exit run_algorithms(bool json);
Exit run_devices(bool json);
Exit run_sign(const SignOptions& options);
Exit run_verify(const VerifyOptions& options);
Exit run_convert(const JobOptions& options);
Exit run_inspect(const InspectOptions& options);
Exit run_merge(const MergeOptions& options);
Exit run_bench(const BenchOptions& options);
Exit run_selftest(const SelftestOptions& options);

}  // namespace gpusign
