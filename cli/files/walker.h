// Walks named paths and all that lies beneath them, in the order of path_precedes, each path once.
#pragma once

#include <map>

#include "cli/files/tree.h"

namespace gpusign {

// Canonical paths, in order and without repeats.
class PathSet {
 public:
  PathSet() = default;
  explicit PathSet(std::vector<std::string> paths);

  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }
  [[nodiscard]] bool contains(std::string_view path) const;
  // Whether `path` is one of them, or lies beneath one.
  [[nodiscard]] bool covers(std::string_view path) const;

 private:
  std::vector<std::string> paths_;
};

// PATH operands as canonical paths. Throws UsageError for one that leaves the root.
std::vector<std::string> paths_beneath(const Root& root, std::span<const std::string> operands);
std::string describe_outsider(std::string_view path);

// A depth-first walk. It holds only the listings of the directories above the current path.
class Walker {
 public:
  // Every path costs its length, and a return from a deep one reopens the way down.
  static constexpr size_t kMaxDepth = 1024;
  static constexpr size_t kMaxPathBytes = size_t{32} << 10;
  // Links to directories could otherwise double the walk at every level.
  static constexpr size_t kMaxLinksToDirectory = 256;

  // `named` must outlive it. `on_unreadable` sees each node that may hide others.
  Walker(const Tree& root, WorkerPool& pool, const PathSet& named,
         std::function<void(const Node&)> on_unreadable = {});

  // Gives the next path; false at the end. A directory is given only if it is unreadable or modes
  // are signed, and a named path that is not there is given as absent. No named path is excluded.
  bool next(Node& node);

  // The named directories so far that lie beneath no other.
  [[nodiscard]] const std::vector<std::string>& roots() const { return roots_; }
  // A guess at how many more paths there are.
  [[nodiscard]] uint64_t paths_ahead() const;

 private:
  struct Frame {
    size_t prefix_size;  // Its part of `prefix_`.
    std::vector<DirectoryEntry> entries;
    FileIdentity identity;  // Only if links are followed.
    size_t next = 0;
  };

  bool step(Node& node, bool& is_named);
  bool check_for_loop(Node& node, FileIdentity& identity);
  bool descend(Node& node);
  uint64_t& ahead(NodeKind kind);

  const Tree& root_;
  TreeCursor cursor_;
  const std::vector<std::string>& named_;
  std::vector<NodeKind> named_kinds_;
  size_t next_named_ = 0;
  std::function<void(const Node&)> on_unreadable_;
  std::string prefix_;  // The last directory that was entered. Empty, or ending in '/'.
  std::vector<Frame> frames_;
  std::vector<std::string> roots_;
  std::map<std::pair<dev_t, ino_t>, size_t> links_followed_;  // To each directory.

  uint64_t directories_ahead_ = 0;
  uint64_t others_ahead_ = 0;
  uint64_t directories_listed_ = 0;
  uint64_t entries_listed_ = 0;
};

}  // namespace gpusign
