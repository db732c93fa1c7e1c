#include "cli/files/named_paths.h"

#include <algorithm>

#include "formats/io/name_list.h"

namespace gpusign {
namespace {

// Whether a file is empty, or begins as a list or a report does.
bool is_earlier_output(const RootFile& file, const std::string& path) {
  if (file.status.st_size == 0) return true;
  Reader reader(file.descriptor.get());
  Chunk chunk;
  const std::optional<Record> record = first_record(reader, chunk, quote_path(path));
  if (!record || record->fault) return false;
  const auto has = [&](std::string_view name) {
    return std::ranges::count(record->members, name, &Member::name) != 0;
  };
  return (has(R"("v")") && (has(R"("type")") || has(R"("seal")"))) ||
         (has(R"("command")") && has(R"("exit_status")"));
}

}  // namespace

void read_lines(const Input& list, bool zero_terminated,
                const std::function<void(std::string_view)>& take) {
  try {
    read_name_list(open_input(list).get(), zero_terminated, take);
  } catch (const InputDamage& damage) {
    const std::string problem = list.name + ": " + damage.fault.detail;
    if (damage.fault.kind == Fault::kUnreadable) throw std::runtime_error(problem);
    throw UsageError(problem);
  }
}

bool add_listed(FileJob& job, const Input& list, bool zero_terminated,
                std::vector<std::string>& paths) {
  bool has_name = false;
  read_lines(list, zero_terminated, [&](std::string_view name) {
    has_name = true;
    if (std::optional<std::string> path = job.root.relative(name)) {
      paths.push_back(std::move(*path));
      return;
    }
    if (!job.selection->counts_outsiders()) return;
    job.summary.tally.add(Reason::kUnreadable);
    job.summary.show_error(describe_outsider(name));
  });
  return has_name;
}

PathSet without_excluded(const FileJob& job, const PathSet& named) {
  const Exclusions& exclusions = job.root.exclusions();
  TreeCursor cursor(job.root);
  std::vector<std::string> paths = named.paths();
  std::erase_if(paths, [&](const std::string& path) {
    if (!exclusions.cover(path, true)) return false;
    Node node{path};
    cursor.look(node);
    return exclusions.cover(path, node.kind == NodeKind::kDirectory);
  });
  return PathSet(std::move(paths));
}

void require_present(const FileJob& job, std::span<const std::string> paths,
                     const std::string& root_name) {
  TreeCursor cursor(job.root);
  for (const std::string& path : paths) {
    Node node{path};
    cursor.look(node);
    if (node.kind != NodeKind::kAbsent) continue;
    throw UsageError(node.failure().detail +
                     (root_name == "." ? "" : " (paths start at " + root_name + ")"));
  }
}

void refuse_replacing_inputs(const FileJob& job, const PathSet& named) {
  TreeCursor cursor(job.root);
  for (const std::string& path : job.output_paths.paths()) {
    if (!named.covers(path) || job.root.exclusions().cover(path, false)) continue;
    Node node{path};
    cursor.look(node);
    RootFile file;
    if (node.kind == NodeKind::kFile) cursor.open(node, file);
    if (node.kind == NodeKind::kUnreadable) throw UsageError(node.failure().detail);
    if (node.kind != NodeKind::kFile || is_earlier_output(file, path)) continue;
    throw UsageError("refusing to write to " + quote_path(path) +
                     ": it is also an input, and not an earlier list or report");
  }
}

void refuse_signing_passphrase(const FileJob& job, const PathSet& named, const std::string& file) {
  const std::optional<std::string> path =
      job.root.passphrase_file ? job.locate(file, "") : std::nullopt;
  if (!path || !named.covers(*path) || job.root.exclusions().cover(*path, false)) return;
  throw UsageError("refusing to sign " + quote_path(*path) +
                   ": it holds the passphrase; move it out of the tree");
}

}  // namespace gpusign
