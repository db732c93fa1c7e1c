// The options that sign-files and verify-files share.
#pragma once

#include "cli/arguments/command.h"
#include "cli/files/file_job.h"

namespace gpusign {

struct FileOptions : JobOptions {
  // Declares all but the operands.
  void add_to(Command& command, const std::string& detached_help);
  // Throws UsageError for those that make no sense together.
  void check(const Context& context) const;
  // The message that `signature` is of.
  [[nodiscard]] Input stream() const { return check_input(operands.front()); }

  std::string root = ".";
  std::vector<std::string> operands;
  bool follows_links = false;
  bool detached = false;
  std::string suffix;
  std::string signature;
};

// An option's name, and whether it was given.
using Given = std::pair<std::string_view, bool>;

// Throws UsageError if `mode` was given with one of `others`.
void refuse_together(Given mode, std::initializer_list<Given> others);

}  // namespace gpusign
