// Reaches the paths beneath a root one directory at a time, and never through a link.
#pragma once

#include <vector>

#include "cli/job/outcome.h"
#include "cli/job/root.h"
#include "gpu/base/worker_pool.h"

namespace gpusign {

enum class NodeKind : uint8_t {
  kUnknown,
  kFile,
  kLink,
  kDirectory,
  kSpecial,  // A FIFO, a device or a socket.
  kAbsent,
  kUnreadable,
};

// What is known about a path, which is canonical (see formats/text/file_path.h).
struct Node {
  explicit Node(std::string where = {}, NodeKind what = NodeKind::kUnknown)
      : path(std::move(where)), kind(what) {}

  // Record why the node cannot be read. They return false, so that a failed step can end so.
  bool fail(std::string why);
  bool fail_with_errno();  // Throws if it is the system that ran short.

  // "cannot read PATH: why", for a kind that has no content.
  [[nodiscard]] Failure failure() const;

  std::string path;
  NodeKind kind;
  std::string problem;                  // If it is absent or unreadable,
  Reason reason = Reason::kUnreadable;  // and the reason to give for that.
};

struct DirectoryEntry {
  std::string name;
  NodeKind kind;  // Unknown on some file systems.
};

// Keeps the directories of the last path open, so a run of neighbours costs no further calls. An
// operation that fails says why in the node.
class TreeCursor {
 public:
  explicit TreeCursor(const Root& root) : root_(root) {}

  // The directory that holds the node, until the next call; and the node's name there.
  struct Place {
    int directory;
    const char* name;
  };
  std::optional<Place> reach(Node& node);

  // Finds the kind, if it is unknown.
  void look(Node& node);

  // Open a regular file, read a link or list a directory. The node must be of that kind.
  bool open(Node& node, RootFile& file);
  bool read_link(Node& node, std::string& target);
  bool list(Node& node, std::vector<DirectoryEntry>& sorted);

 private:
  struct Level {
    size_t path_size;
    Descriptor directory;
  };

  // Returns a descriptor of the directory, or a negative one with errno set.
  int enter(std::string_view directory);

  const Root& root_;
  std::string path_;           // Of the deepest level.
  std::vector<Level> levels_;  // Only the last few on the way to it, to spare descriptors.
};

// Calls `body` for 0 … count - 1 in parallel. Neighbouring indices share a cursor.
void for_each_path(const Root& root, WorkerPool& pool, size_t count,
                   const std::function<void(TreeCursor&, size_t)>& body);

// A path in a message.
std::string quote_path(std::string_view path);

}  // namespace gpusign
