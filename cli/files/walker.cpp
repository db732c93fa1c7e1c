#include "cli/files/walker.h"

#include <algorithm>

#include "formats/text/file_path.h"

namespace gpusign {

PathSet::PathSet(std::vector<std::string> paths) : paths_(std::move(paths)) {
  std::sort(paths_.begin(), paths_.end(), path_precedes);
  paths_.erase(std::unique(paths_.begin(), paths_.end()), paths_.end());
}

bool PathSet::contains(std::string_view path) const {
  return std::binary_search(paths_.begin(), paths_.end(), path, path_precedes);
}

bool PathSet::covers(std::string_view path) const {
  while (!contains(path)) {
    if (path.empty()) return false;
    const size_t slash = path.rfind('/');
    path = path.substr(0, slash == std::string_view::npos ? 0 : slash);
  }
  return true;
}

std::string describe_outsider(std::string_view path) {
  return "cannot use " + quote_path(path) +
         ": a path must stay beneath the root directory, with no \"..\" (see -C)";
}

std::vector<std::string> paths_beneath(const Root& root, std::span<const std::string> operands) {
  std::vector<std::string> paths;
  for (const std::string& operand : operands) {
    std::optional<std::string> path = root.relative(operand);
    if (!path) throw UsageError(describe_outsider(operand));
    paths.push_back(std::move(*path));
  }
  return paths;
}

Walker::Walker(const Tree& root, WorkerPool& pool, const PathSet& named,
               std::function<void(const Node&)> on_unreadable)
    : root_(root),
      cursor_(root),
      named_(named.paths()),
      named_kinds_(named_.size()),
      on_unreadable_(std::move(on_unreadable)) {
  // The walk is serial, and a list may name every file.
  for_each_path(root, pool, named_.size(), [&](TreeCursor& cursor, size_t i) {
    Node node{named_[i]};
    cursor.look(node);
    named_kinds_[i] = node.problem.empty() ? node.kind : NodeKind::kUnknown;
  });
  for (const NodeKind kind : named_kinds_) ++ahead(kind);
}

bool Walker::next(Node& node) {
  for (bool is_named = false; step(node, is_named);) {
    cursor_.look(node);
    const bool is_directory = node.kind == NodeKind::kDirectory;
    if (!is_named && root_.exclusions().match(node.path, is_directory)) continue;
    if (is_directory && descend(node) && (!root_.terms().has_modes || node.path.empty())) continue;
    if (node.kind == NodeKind::kUnreadable && on_unreadable_) on_unreadable_(node);
    return true;
  }
  return false;
}

// Merges the named paths with the listings, so that a name which no listing has is still seen.
bool Walker::step(Node& node, bool& is_named) {
  while (!frames_.empty() && frames_.back().next == frames_.back().entries.size()) {
    frames_.pop_back();
  }
  const bool any_named = next_named_ < named_.size();
  if (!frames_.empty()) {
    Frame& frame = frames_.back();
    const DirectoryEntry& entry = frame.entries[frame.next];
    node = Node(prefix_.substr(0, frame.prefix_size) + entry.name, entry.kind);
    if (!any_named || !path_precedes(named_[next_named_], node.path)) {
      is_named = any_named && named_[next_named_] == node.path;
      if (is_named) --ahead(named_kinds_[next_named_++]);
      ++frame.next;
      --ahead(node.kind);
      return true;
    }
  }
  if (!any_named) return false;
  node = Node(named_[next_named_], named_kinds_[next_named_]);
  is_named = true;
  ++next_named_;
  --ahead(node.kind);
  return true;
}

bool Walker::check_for_loop(Node& node, FileIdentity& identity) {
  struct stat status {};
  if (!cursor_.inspect(node, status)) return false;
  identity = {status.st_dev, status.st_ino};
  if (std::ranges::count(frames_, identity, &Frame::identity) != 0) {
    return node.fail("it leads back to a directory above it");
  }
  if (!node.is_followed ||
      ++links_followed_[{status.st_dev, status.st_ino}] <= kMaxLinksToDirectory) {
    return true;
  }
  node.reason = Reason::kTooLarge;
  return node.fail("links lead to that directory by more than the limit of 256 paths");
}

bool Walker::descend(Node& node) {
  if (roots_.empty() || !is_within(node.path, roots_.back())) roots_.push_back(node.path);
  if (node.path.size() > kMaxPathBytes || std::ranges::count(node.path, '/') >= long{kMaxDepth}) {
    node.reason = Reason::kTooLarge;
    return node.fail("the directory is past the limit of 1024 levels or 32 KiB for a path");
  }
  Frame frame{node.path.empty() ? 0 : node.path.size() + 1, {}, {}};
  if (root_.terms().follows_links && !check_for_loop(node, frame.identity)) return false;
  if (!cursor_.list(node, frame.entries)) return false;
  prefix_ = node.path + '/';  // It lies within every frame that has entries left.
  for (const DirectoryEntry& entry : frame.entries) ++ahead(entry.kind);
  ++directories_listed_;
  entries_listed_ += frame.entries.size();
  frames_.push_back(std::move(frame));
  return true;
}

uint64_t& Walker::ahead(NodeKind kind) {
  return kind == NodeKind::kDirectory ? directories_ahead_ : others_ahead_;
}

uint64_t Walker::paths_ahead() const {
  return others_ahead_ +
         directories_ahead_ * (entries_listed_ / std::max<uint64_t>(directories_listed_, 1));
}

}  // namespace gpusign
