// A shard's share of a file set: a run of neighbours in the order of the list.
#pragma once

#include "cli/files/walker.h"
#include "cli/job/inputs.h"
#include "formats/shard/note.h"

namespace gpusign {

// The default holds every path.
struct PathRange {
  [[nodiscard]] bool contains(std::string_view path) const;
  // A guess at how many paths in the range a walk has yet to give, once it has given `taken`.
  [[nodiscard]] uint64_t paths_ahead(const Walker& walker, uint64_t taken) const;

  // Nothing lies past every path.
  std::optional<std::string> begin = "";
  std::optional<std::string> end;
  std::optional<uint64_t> size;  // Roughly, if it is known.
  bool omits_staged = false;     // Other shards are writing files here, under passing names.
};

// Walks the tree, to give each shard as many paths, and describes it in the note. With `detached`
// it overlooks signature files, which other shards may be writing.
PathRange divide_tree(const Root& root, WorkerPool& pool, const PathSet& named, bool detached,
                      ShardNote& note);

// Gives each shard as many bytes of a signed list, and describes that in the note. Afterwards the
// list can be read again and again.
PathRange divide_list(Input& list, ShardNote& note);

}  // namespace gpusign
