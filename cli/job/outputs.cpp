#include "cli/job/outputs.h"

#include "cli/system/errors.h"

namespace gpusign {
namespace {

bool is_standard_output(const std::string& path) { return path.empty() || path == "-"; }

// Names that lead to one place, whether or not a file is there yet.
bool same_destination(const std::string& a, const std::string& b) {
  if (is_standard_output(a) || is_standard_output(b)) {
    return is_standard_output(a) && is_standard_output(b);
  }
  // Devices and pipes may be shared, and files that exist are told apart by their identity.
  if (status_of(a)) return false;
  const std::string place = real_name(a);
  return !place.empty() && place == real_name(b);
}

[[noreturn]] void refuse(const std::string& name, const std::string& role) {
  throw UsageError("refusing to write to " + name + ": it is also " + role +
                   "; choose another name");
}

bool is_in_keyring(const std::string& path, const Keyring& keyring) {
  // /dev/stdout is a link to the file that the shell redirected it to.
  if (is_standard_output(path)) return keyring.owns(real_name("/dev/stdout"));
  return keyring.owns(path) || keyring.owns(real_name(path));
}

}  // namespace

Outputs::Outputs(const JobOptions& options, std::span<const Input> inputs, const Keyring& keyring,
                 std::span<const std::string> key_files) {
  const std::string the_other = "the output; give -o and --report different files";
  const auto open = [&](const std::string& path) {
    const std::string name = is_standard_output(path) ? "standard output" : path;
    if (is_in_keyring(path, keyring)) refuse(name, "the place of a key in the keyring");
    const std::optional<FileIdentity> target = files_.emplace_back(path).target();
    if (!target) return;
    for (const Input& input : inputs) {
      const bool replaces = input.may_be_replaced && files_.size() == 1 && main().is_staged();
      if (input.identity == target && !replaces) refuse(name, "the input " + input.name);
    }
    if (files_.size() > 1 && main().target() == target) refuse(name, the_other);
    for (const std::string& key : key_files) {
      if (identity_of(key) == target) refuse(name, "the key " + key);
    }
  };
  const bool has_report = !options.report.empty();
  if (has_report && same_destination(options.output, options.report)) {
    refuse(options.report, the_other);
  }
  open(options.output);
  if (has_report) open(options.report);
}

bool Outputs::replace(FileIdentity file) const {
  return std::ranges::count(files_, file, &OutputFile::target) != 0;
}

std::vector<std::string> Outputs::temporary_names() const {
  std::vector<std::string> names;
  for (const OutputFile& file : files_) {
    if (!file.temporary_name().empty()) names.push_back(file.temporary_name());
  }
  return names;
}

}  // namespace gpusign
