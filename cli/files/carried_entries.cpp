#include "cli/files/carried_entries.h"

#include <algorithm>
#include <set>

#include "cli/files/measure.h"
#include "cli/files/named_paths.h"
#include "cli/terminal/diagnostics.h"
#include "formats/file_set/sums.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

std::vector<Entry> read_sums(const FileJob& job, bool zero_terminated) {
  const Input& input = job.inputs.front();
  std::vector<Entry> entries;
  read_lines(input, zero_terminated, [&](std::string_view line) {
    if (line.starts_with('#')) return;
    const auto refuse = [&](const std::string& why) {
      throw UsageError(input.name + ": sum " + std::to_string(entries.size() + 1) + ' ' + why);
    };
    // No file is looked at, so nothing else would show that an editor has spoilt a name.
    if (!zero_terminated && (line.find('\r') != std::string_view::npos || line.ends_with(' '))) {
      refuse("has a carriage return or a final space; for such a name, use sha256sum -z and -0");
    }
    const std::optional<Sum> sum = parse_sum(line);
    if (!sum) return refuse("is not a line that sha256sum or sha512sum writes");
    if (sum->name == "-") refuse("is of standard input, which has no path");
    if (!entries.empty() && sum->digest.hash != entries.front().content.digest.hash) {
      refuse("has another hash than those before it");
    }
    std::optional<std::string> path = job.root.relative(sum->name);
    if (!path || path->empty()) return refuse("has a bad name: " + describe_outsider(sum->name));
    entries.push_back({kFileSetVersion, std::move(*path), {FileType::kFile, {}, {}, sum->digest}});
  });
  return entries;
}

// The user's terms add to the old ones, or take their place.
void inherit(Terms& terms, const Terms& old) {
  std::vector<std::string> added = std::exchange(terms.exclusions, old.exclusions);
  std::ranges::copy_if(added, std::back_inserter(terms.exclusions), [&](const std::string& glob) {
    return std::ranges::count(old.exclusions, glob) == 0;
  });
  if (terms.exclusions.size() > kMaxExclusions) throw UsageError("--exclude has a limit of 1024");
  terms.has_modes |= old.has_modes;
  terms.follows_links |= old.follows_links;
  if (terms.label.empty()) terms.label = old.label;
  if (!terms.serial) terms.serial = old.serial;
  if (!terms.expires) terms.expires = old.expires;
}

bool is_present(TreeCursor& cursor, const std::string& path) {
  Node node{path};
  cursor.look(node);
  return node.kind != NodeKind::kAbsent;
}

// A path that is gone loses its entries, unless that is evidently a mistake.
PathSet paths_still_there(const FileJob& job, const PathSet& named, const CheckedList& list) {
  TreeCursor cursor(job.root);
  std::vector<std::string> paths = named.paths();
  const auto gone = std::ranges::partition(
      paths, [&](const std::string& path) { return is_present(cursor, path); });
  const PathSet unlisted(list.unmatched);
  const std::string& witness = list.entries.first_path();
  const bool is_elsewhere = gone.size() == paths.size() && !is_present(cursor, witness);
  for (const std::string& path : gone) {
    if (unlisted.contains(path))
      throw UsageError(quote_path(path) + " is neither in the tree nor in the list");
    if (is_elsewhere) {
      throw UsageError("neither " + quote_path(path) + " nor the listed " + quote_path(witness) +
                       " is in the tree; give the directory that was signed with -C");
    }
    say(quote_path(path) + " is gone, so the new list leaves it out");
  }
  paths.erase(gone.begin(), gone.end());
  return PathSet(std::move(paths));
}

}  // namespace

void carry_sums(FileJob& job, bool zero_terminated, std::optional<HashKind> digest,
                ListPlan& plan) {
  std::vector<Entry> entries = read_sums(job, zero_terminated);
  std::ranges::sort(entries, path_precedes, &Entry::path);
  const std::string& name = job.inputs.front().name;
  if (!entries.empty()) plan.seal.hash = entries.front().content.digest.hash;
  if (digest && digest != plan.seal.hash) {
    throw UsageError(name + " has the digest " + std::string(name_of(plan.seal.hash)) +
                     "; leave out --digest");
  }
  plan.seal.version = kFileSetVersion;
  job.selection->choose_in_sums(entries);
  for (size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    if (i > 0 && entry.path == entries[i - 1].path) {
      if (entry.content.describes(entries[i - 1].content)) continue;
      throw UsageError(name + " has two different sums for " + quote_path(entry.path));
    }
    if (job.is_output(entry.path)) {
      throw UsageError("refusing to write to " + quote_path(entry.path) + ": it has a sum in " +
                       name);
    }
    if (job.range.contains(entry.path)) plan.carried.push({entry, ListedFile::kUnsigned, {}});
  }
}

bool carry_list(FileJob& job, std::optional<HashKind> digest, ListPlan& plan) {
  Seal& seal = plan.seal;
  const bool reads_tree = !plan.named.paths().empty();
  job.selection->choose_in_list(plan.named);
  job.demands.keeps_others = true;
  job.demands.may_follow_links |= !reads_tree;
  CheckedList list = check_list(job, plan.named);
  if (!is_sound(job, list)) return false;
  job.summary.list.reset();

  const Seal& old = list.seal;
  inherit(seal.terms, old.terms);
  seal.hash = digest.value_or(old.hash);
  seal.per_file &= old.per_file;
  seal.version = old.version;
  seal.roots = old.roots;
  if (!plan.named.contains("") &&
      (seal.hash != old.hash || seal.terms.has_modes != old.terms.has_modes ||
       seal.terms.follows_links != old.terms.follows_links)) {
    throw UsageError(
        "another --digest, --modes or --follow-links needs every file to be read again; give the "
        "PATH .");
  }
  job.root.set_terms(seal.terms);
  plan.named = paths_still_there(job, plan.named, list);
  plan.carried = std::move(list.entries);
  if (reads_tree && old.terms.serial && seal.terms.serial <= old.terms.serial) {
    say("warning: the serial is no higher than the old list's, so --min-serial cannot tell them "
        "apart; give --serial");
  }
  return true;
}

void carry_parents(FileJob& job, ListPlan& plan) {
  std::set<std::string, decltype(&path_precedes)> parents(path_precedes);
  for (const std::string& path : plan.named.paths()) {
    for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
      const std::string parent = path.substr(0, end);
      if (!plan.named.covers(parent) && job.range.contains(parent)) parents.insert(parent);
    }
  }
  EntryQueue old = std::exchange(plan.carried, {});
  ListedFile file;
  bool has_file = old.pop(file);
  TreeCursor cursor(job.root);
  for (const std::string& parent : parents) {
    for (; has_file && path_precedes(file.path, parent); has_file = old.pop(file))
      plan.carried.push(file);
    if (has_file && file.path == parent) continue;
    Probe probe = {Node(parent)};
    measure_directory(cursor, probe);
    // Otherwise the named path beneath it fails.
    if (probe.has_content())
      plan.carried.push({{kFileSetVersion, parent, probe.found}, ListedFile::kUnsigned, {}});
  }
  for (; has_file; has_file = old.pop(file)) plan.carried.push(file);
}

}  // namespace gpusign
