#include "cli/commands/file_options.h"

namespace gpusign {

void FileOptions::add_to(Command& command, const std::string& detached_help) {
  command.text("-C,--root", "ROOT", "Where paths start; none may leave it (default: .)", root);
  command.flag("--follow-links", "Read what links lead to, even outside ROOT", follows_links);
  command.flag("--detached", detached_help, detached);
  command.text("--suffix", "TEXT", "With --detached: in the place of .sig", suffix);
  command.text("--signature", "FILE", "With --detached: that of the one PATH, or of - for stdin",
               signature);
}

void FileOptions::check(const Context& context) const {
  if (!detached && !(suffix.empty() && signature.empty())) {
    throw UsageError(std::string(suffix.empty() ? "--signature" : "--suffix") +
                     " needs --detached");
  }
  if (suffix.find('/') != std::string::npos) throw UsageError("--suffix may not have a slash");
  refuse_together({"--detached", detached}, {{"--follow-links", follows_links}});
  if (signature.empty()) return;
  refuse_together(
      {"--signature", true},
      {{"--suffix", !suffix.empty()}, {"-C", root != "."}, {"--shard", context.shard.has_value()}});
  if (operands.size() != 1) throw UsageError("--signature is for one PATH, or - for stdin");
}

void refuse_together(Given mode, std::initializer_list<Given> others) {
  for (const auto& [name, is_given] : others) {
    if (!mode.second || !is_given) continue;
    throw UsageError(std::string(mode.first) + " cannot be used with " + std::string(name));
  }
}

}  // namespace gpusign
