// sign-files and verify-files: their options, already parsed, and their entry points.
#pragma once

#include "cli/job/options.h"

namespace gpusign {

class Command;

struct FileOptions {
  JobOptions job;
  std::vector<std::string> keys;
  std::string root = ".";
  std::vector<std::string> operands;
  bool detached = false;
};

struct SignFilesOptions : FileOptions {
  std::string files_from;
  bool zero_terminated = false;
  bool seal_only = false;
  bool force = false;
};

// The first operand is the list, unless the signatures are detached.
struct VerifyFilesOptions : FileOptions {
  bool allow_added = false;
  bool failures_only = false;
};

Exit run_sign_files(const SignFilesOptions& options);
Exit run_verify_files(const VerifyFilesOptions& options);

void add_file_commands(Command root);

}  // namespace gpusign
