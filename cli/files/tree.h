// Reaches the paths beneath a root one directory at a time, and through a link only if the
// terms say so.
#pragma once

#include <vector>

#include "cli/job/outcome.h"
#include "cli/job/root.h"
#include "cli/output/output_file.h"
#include "formats/file_set/exclusions.h"
#include "formats/file_set/file_set.h"
#include "gpu/base/worker_pool.h"

namespace gpusign {

// A root, and the terms on which what lies beneath it is signed.
class Tree : public Root {
 public:
  using Root::Root;

  // Before any thread walks it.
  void set_terms(const Terms& terms) {
    terms_ = terms;
    exclusions_ = Exclusions(terms.exclusions);
  }
  [[nodiscard]] const Terms& terms() const { return terms_; }
  [[nodiscard]] const Exclusions& exclusions() const { return exclusions_; }

  // It is never opened: a digest of it would let anyone test guesses.
  std::optional<FileIdentity> passphrase_file;

 private:
  Terms terms_;
  Exclusions exclusions_;
};

enum class NodeKind : uint8_t {
  kUnknown,
  kFile,
  kLink,  // Where links are followed, one that leads nowhere.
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
  bool is_followed = false;             // It is a link, and `kind` is what that leads to.
  bool is_cut_off = false;              // It is absent because a name above it is no directory.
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
  explicit TreeCursor(const Tree& root) : root_(root) {}

  // The directory that holds the node, until the next call; and the node's name there.
  struct Place {
    int directory;
    const char* name;
  };
  std::optional<Place> reach(Node& node);

  // Finds the kind, if it is unknown.
  void look(Node& node);
  // Finds the kind afresh, and the status.
  bool inspect(Node& node, struct stat& status);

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

  const Tree& root_;
  std::string path_;           // Of the deepest level.
  std::vector<Level> levels_;  // Only the last few on the way to it, to spare descriptors.
};

// Calls `body` for 0 … count - 1 in parallel. Neighbouring indices share a cursor.
void for_each_path(const Tree& root, WorkerPool& pool, size_t count,
                   const std::function<void(TreeCursor&, size_t)>& body);

// A path in a message.
std::string quote_path(std::string_view path);

}  // namespace gpusign
