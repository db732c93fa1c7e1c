#include "cli/files/carried_entries.h"

#include <algorithm>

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
  terms.has_modes |= old.has_modes;
  terms.follows_links |= old.follows_links;
  if (terms.label.empty()) terms.label = old.label;
  if (!terms.serial) terms.serial = old.serial;
  if (!terms.expires) terms.expires = old.expires;
}

// A path that is gone has only lost its entries. One that never had any is a mistake.
PathSet paths_still_there(const FileJob& job, const PathSet& named, const PathSet& unlisted) {
  std::vector<std::string> paths;
  TreeCursor cursor(job.root);
  for (const std::string& path : named.paths()) {
    Node node{path};
    cursor.look(node);
    if (node.kind != NodeKind::kAbsent) {
      paths.push_back(path);
    } else if (unlisted.contains(path)) {
      throw UsageError(node.failure().detail + ", and the list does not have it either");
    }
  }
  return PathSet(std::move(paths));
}

}  // namespace

void carry_sums(FileJob& job, bool zero_terminated, std::optional<HashKind> digest,
                ListPlan& plan) {
  std::vector<Entry> entries = read_sums(job, zero_terminated);
  std::ranges::stable_sort(entries, path_precedes, &Entry::path);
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
  plan.named = paths_still_there(job, plan.named, PathSet(std::move(list.unmatched)));
  plan.carried = std::move(list.entries);
  if (reads_tree && old.terms.serial && seal.terms.serial <= old.terms.serial) {
    say("warning: the serial is no higher than the old list's, so --min-serial cannot tell them "
        "apart; give --serial");
  }
  return true;
}

}  // namespace gpusign
