// A job's output and its report, neither of which may replace anything that the job needs.
#pragma once

#include "cli/job/inputs.h"
#include "cli/job/options.h"
#include "cli/keys/keyring.h"

namespace gpusign {

class Outputs {
 public:
  // Throws UsageError for one that is among `inputs` or `key_files`, is a key of the keyring, or is
  // the other. No file changes before it is committed.
  Outputs(const JobOptions& options, std::span<const Input> inputs, const Keyring& keyring,
          std::span<const std::string> key_files);

  OutputFile& main() { return files_.front(); }
  OutputFile* report() { return files_.size() > 1 ? &files_.back() : nullptr; }

  // Whether one of them will replace this file.
  [[nodiscard]] bool replace(FileIdentity file) const;

  // Where they lie while they are written, if anywhere.
  [[nodiscard]] std::vector<std::string> temporary_names() const;

 private:
  std::deque<OutputFile> files_;
};

}  // namespace gpusign
