#include "cli/shards/tree_division.h"

#include <fcntl.h>

#include "cli/files/detached.h"
#include "cli/shards/division.h"
#include "cli/system/staged_file.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

constexpr size_t kMinMarks = 65536;
constexpr size_t kMaxMarkBytes = size_t{128} << 20;
constexpr size_t kMarksPerShard = 8;
constexpr size_t kSampledFiles = 64;
constexpr size_t kSampleBytes = 1024;
constexpr size_t kSizedAtOnceBytes = size_t{2} << 20;

// Evenly spaced paths out of any number, in bounded memory.
class Marks {
 public:
  explicit Marks(size_t most) : most_(most) {}

  void add(const std::string& path) {
    if (seen_++ % stride_ != 0) return;
    paths_.push_back(path);
    bytes_ += path.size();
    if (paths_.size() <= most_ && bytes_ <= kMaxMarkBytes) return;
    bytes_ /= 2;
    for (size_t i = 1; 2 * i < paths_.size(); ++i) paths_[i] = std::move(paths_[2 * i]);
    paths_.resize((paths_.size() + 1) / 2);
    stride_ *= 2;
  }

  [[nodiscard]] uint64_t seen() const { return seen_; }
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

 private:
  const size_t most_;
  size_t bytes_ = 0;  // Roughly.
  uint64_t seen_ = 0;
  uint64_t stride_ = 1;
  std::vector<std::string> paths_;
};

// Empties `nodes`. Whatever has no size here is reported by the shard whose share it is.
void add_paths_and_sizes(const Root& root, WorkerPool& pool, std::vector<Node>& nodes,
                         JobDigest& digest) {
  std::vector<uint64_t> sizes(nodes.size());
  for_each_path(root, pool, nodes.size(), [&](TreeCursor& cursor, size_t i) {
    const std::optional<TreeCursor::Place> place = cursor.reach(nodes[i]);
    struct stat status {};
    if (place && fstatat(place->directory, place->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISDIR(status.st_mode)) {
      sizes[i] = status.st_size;
    }
  });
  for (size_t i = 0; i < nodes.size(); ++i) {
    digest.add(nodes[i].path);
    digest.add(sizes[i]);
  }
  nodes.clear();
}

// The bytes at both ends.
void add_sample(TreeCursor& cursor, Node node, JobDigest& digest) {
  cursor.look(node);
  if (std::string target; node.kind == NodeKind::kLink && cursor.read_link(node, target))
    digest.add(target);
  RootFile file;
  if (node.kind != NodeKind::kFile || !cursor.open(node, file)) return;
  const auto size = static_cast<uint64_t>(file.status.st_size);
  std::array<char, kSampleBytes> bytes;
  for (const uint64_t offset : {uint64_t{0}, size - std::min<uint64_t>(size, kSampleBytes)}) {
    const ssize_t count =
        read_fully(file.descriptor.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    digest.add({bytes.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))});
  }
}

// The path of the first entry from a byte of the list on. If the list is not sound it may be any.
std::optional<std::string> path_at(Input list, uint64_t offset) {
  if (offset == 0) return "";
  if (offset >= list.size) return std::nullopt;
  list.part = {offset, list.size, list.size};
  OpenInput open(list);
  Chunk chunk;
  Record record;
  while (open.reader().cut(chunk, 1)) {
    if (!chunk.next(record)) continue;
    if (record.fault && record.fault->kind == Fault::kUnreadable) {
      throw UsageError(list.name + ": " + record.fault->detail);
    }
    try {
      FileSetLine line;
      if (!record.fault) parse_file_set_line(record.members, line);
      if (!record.fault && !line.seal) return line.path;
    } catch (const BadObject&) {
      return std::nullopt;
    }
    break;
  }
  return std::nullopt;
}

}  // namespace

bool PathRange::contains(std::string_view path) const {
  if (omits_staged && is_staged_name(path)) return false;
  return begin && (begin->empty() || !path_precedes(path, *begin)) &&
         (!end || path_precedes(path, *end));
}

uint64_t PathRange::paths_ahead(const Walker& walker, uint64_t taken) const {
  return size ? *size - std::min(*size, taken) : walker.paths_ahead();
}

PathRange divide_tree(const Root& root, WorkerPool& pool, const PathSet& named, bool detached,
                      ShardNote& note) {
  Marks marks(std::max<size_t>(kMinMarks, kMarksPerShard * note.count));
  Marks sampled(kSampledFiles);
  JobDigest digest;
  Walker walker(root, pool, named);
  std::vector<Node> unsized;
  size_t unsized_bytes = 0;
  for (Node node; walker.next(node);) {
    if (detached && (is_signature_name(node.path) || is_staged_name(node.path))) continue;
    marks.add(node.path);
    sampled.add(node.path);
    unsized.push_back(node);
    unsized_bytes += sizeof node + node.path.size();
    if (unsized_bytes < kSizedAtOnceBytes) continue;
    add_paths_and_sizes(root, pool, unsized, digest);
    unsized_bytes = 0;
  }
  add_paths_and_sizes(root, pool, unsized, digest);
  digest.add(marks.seen());
  for (const std::string& directory : walker.roots()) digest.add(directory);
  TreeCursor cursor(root);
  for (const std::string& path : sampled.paths()) add_sample(cursor, Node(path), digest);
  note.input = digest.hex();

  const auto border = [&](uint64_t shards_before) -> std::optional<std::string> {
    if (shards_before == 0) return "";
    const size_t mark = portion(marks.paths().size(), shards_before, note.count);
    return mark < marks.paths().size() ? std::optional(marks.paths()[mark]) : std::nullopt;
  };
  return {border(note.index - 1), border(note.index), marks.seen() / note.count, detached};
}

PathRange divide_list(Input& list, ShardNote& note) {
  describe_inputs({&list, 1}, note);
  const auto border = [&](uint64_t shards_before) {
    return path_at(list, portion(Division::weight_of(list.size), shards_before, note.count));
  };
  return {border(note.index - 1), border(note.index), std::nullopt};
}

}  // namespace gpusign
