#include "cli/files/file_job.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/system/staged_file.h"
#include "cli/terminal/diagnostics.h"
#include "formats/json/safe_string.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

// Every hash lane holds a file open. Once a process has threads, Linux takes tens of milliseconds
// each time that it enlarges the table of descriptors. If this fails, only that time is lost.
void enlarge_descriptor_table() {
  constexpr int kHighDescriptor = 512;
  const Descriptor high(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, kHighDescriptor));
}

}  // namespace

bool PathRange::contains(std::string_view path) const {
  if (signs_in_place && is_staged_name(path)) return false;
  return begin && (begin->empty() || !path_precedes(path, *begin)) &&
         (!end || path_precedes(path, *end));
}

FileJob::FileJob(const JobKind& job_kind, const JobOptions& given, const Keyring& keyring,
                 std::vector<Input> lists, KeySet& key_set, const std::string& root_directory)
    : Job(job_kind, given, keyring, std::move(lists), &key_set),
      trusted(&key_set),
      root(root_directory) {
  std::vector<const Algorithm*> algorithms;
  for (const KnownKey* known : key_set.given()) algorithms.push_back(known->key.algorithm);
  prepare_for(algorithms);
  enlarge_descriptor_table();
  engine.start();
  std::vector<std::string> names = outputs.temporary_names();
  names.push_back(options.output.empty() ? "-" : options.output);
  if (!options.report.empty()) names.push_back(options.report);
  // By path and not by inode, since another hard link to an old output is a file like any other.
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    if (auto path = locate(name, "/dev/stdout")) paths.push_back(std::move(*path));
  }
  output_paths = PathSet(std::move(paths));
}

std::optional<std::string> FileJob::locate(const std::string& name, const char* standard) const {
  const std::string real = real_name(name == "-" ? standard : name);
  return real.empty() ? std::nullopt : root.relative(real);
}

PathSet FileJob::paths_of_list() const {
  const std::string& name = inputs.front().path;
  std::vector<std::string> paths;
  if (auto path = locate(name, "/dev/stdin")) paths.push_back(std::move(*path));
  const auto directory = name != "-" ? locate(directory_of(name), "") : std::nullopt;
  if (directory)
    paths.push_back((directory->empty() ? "" : *directory + '/').append(last_component(name)));
  return PathSet(std::move(paths));
}

Walker FileJob::walk(const PathSet& named) {
  selection->before_walk(named);
  return {root, engine.pool(), named, [this](const Node& node) { selection->on_unreadable(node); }};
}

bool FileJob::is_signature_name(std::string_view path) const {
  const std::string_view name = last_component(path);
  return name.size() > suffix.size() && name.ends_with(suffix);
}

void FileJob::count_outward_links(std::span<const Probe> probes) {
  for (const Probe& probe : probes) {
    if (probe.leads_outside && outward_links_++ == 0) first_outward_link_ = probe.node.path;
  }
}

void FileJob::warn_of_outward_links() const {
  if (outward_links_ == 0) return;
  const std::string others = " and " + std::to_string(outward_links_ - 1) + " more lead";
  say("warning: the link " + quote_path(first_outward_link_) +
      (outward_links_ == 1 ? " leads" : others) +
      " outside the given paths; a link is signed as its text, and not what it leads to");
}

PathFeed::PathFeed(FileJob& job, const PathSet& named, size_t most_paths, Filter is_own)
    : walker(job.walk(named)), job_(job), most_paths_(most_paths), is_own_(std::move(is_own)) {
  constexpr size_t kMaxSignatureBytes = size_t{4} << 20;
  for (const KnownKey* known : job.keys->given()) {
    most_paths_ = std::min(most_paths_, kMaxSignatureBytes / known->key.algorithm->signature_bytes);
  }
}

uint64_t PathFeed::cut(std::vector<Node>& nodes, Page& page) {
  const PathRange& range = job_.range;
  nodes.clear();
  size_t bytes = 0;
  for (Node node; nodes.size() < most_paths_ && bytes < kMaxChunkPathBytes && walker.next(node);) {
    if (!is_own_(node.path)) continue;
    bytes += node.path.size();
    if (!range.signs_in_place || !job_.is_signature_name(node.path)) ++taken_;
    nodes.push_back(std::exchange(node, Node()));
  }
  const uint64_t ahead =
      range.size ? *range.size - std::min(*range.size, taken_) : walker.paths_ahead();
  page.reach = fraction_done(taken_, ahead);
  return ahead;
}

void add_file_verdict(Page& page, std::string_view path, uint64_t number, const Failure& failure) {
  std::string member;
  if (page.has_verdict_line(failure)) append_exact_member(member, "path", shown_path(path));
  page.add_verdict(member += ',', number, "", failure);
}

}  // namespace gpusign
