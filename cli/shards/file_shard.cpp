// A shard of a file set: a run of neighbours in the order of the list.
#include "cli/files/list_checker.h"
#include "cli/files/list_signer.h"
#include "cli/shards/division.h"
#include "cli/shards/shard_writer.h"
#include "cli/shards/shards.h"
#include "cli/system/staged_file.h"
#include "cli/terminal/diagnostics.h"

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
void add_paths_and_sizes(const Tree& root, WorkerPool& pool, std::vector<Node>& nodes,
                         JobDigest& digest) {
  std::vector<uint64_t> sizes(nodes.size());
  for_each_path(root, pool, nodes.size(), [&](TreeCursor& cursor, size_t i) {
    struct stat status {};
    if (cursor.inspect(nodes[i], status) && !S_ISDIR(status.st_mode)) sizes[i] = status.st_size;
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
  if (std::string target; node.kind == NodeKind::kLink && cursor.read_link(node, target)) {
    digest.add(target);
  }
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
  Chunk chunk;
  const std::optional<Record> record = first_record(OpenInput(list).reader(), chunk, list.name);
  if (!record || record->fault) return std::nullopt;
  try {
    FileSetLine line;
    parse_file_set_line(record->members, line);
    return line.seal ? std::nullopt : std::optional(line.entry.path);
  } catch (const BadObject&) {
    return std::nullopt;
  }
}

class FileShard : public FileSelection {
 public:
  FileShard(ShardWriter& shard, FileJob& job) : shard_(shard), note_(shard.note), job_(job) {}

  // Gives each shard as many paths. Signature files are overlooked, since other shards may be
  // writing them.
  void choose_in_tree(const PathSet& named, bool detached) override {
    before_walk(named);
    Marks marks(std::max<size_t>(kMinMarks, kMarksPerShard * note_.count));
    Marks sampled(kSampledFiles);
    JobDigest digest;
    Walker walker(job_.root, job_.engine.pool(), named);
    std::vector<Node> unsized;
    size_t unsized_bytes = 0;
    for (Node node; walker.next(node);) {
      if (detached && (job_.is_signature_name(node.path) || is_staged_name(node.path))) continue;
      marks.add(node.path);
      sampled.add(node.path);
      unsized.push_back(node);
      unsized_bytes += sizeof node + node.path.size();
      if (unsized_bytes < kSizedAtOnceBytes) continue;
      add_paths_and_sizes(job_.root, job_.engine.pool(), unsized, digest);
      unsized_bytes = 0;
    }
    add_paths_and_sizes(job_.root, job_.engine.pool(), unsized, digest);
    digest.add(marks.seen());
    for (const std::string& directory : walker.roots()) digest.add(directory);
    TreeCursor cursor(job_.root);
    for (const std::string& path : sampled.paths()) add_sample(cursor, Node(path), digest);
    note_.input = digest.hex();

    const auto border = [&](uint64_t shards_before) -> std::optional<std::string> {
      if (shards_before == 0) return "";
      const size_t mark = portion(marks.paths().size(), shards_before, note_.count);
      return mark < marks.paths().size() ? std::optional(marks.paths()[mark]) : std::nullopt;
    };
    job_.range = {border(note_.index - 1), border(note_.index), marks.seen() / note_.count};
  }

  // Gives each shard as many bytes of the list, which can then be read again and again.
  void choose_in_list(const PathSet& named) override {
    const uint64_t weight = describe_inputs(std::span(job_.inputs).first(1), note_);
    const auto border = [&](uint64_t shards_before) {
      return path_at(job_.inputs.front(), portion(weight, shards_before, note_.count));
    };
    job_.range = {border(note_.index - 1), border(note_.index), std::nullopt};
    JobDigest digest;
    digest.add(note_.input);
    for (const std::string& path : named.paths()) digest.add(path);
    note_.input = digest.hex();
  }

  // Gives each shard as many sums.
  void choose_in_sums(std::span<const Entry> sorted) override {
    JobDigest digest;
    for (const Entry& entry : sorted) {
      digest.add(entry.path);
      digest.add(as_text(entry.content.digest.view()));
    }
    note_.input = digest.hex();
    const auto border = [&](uint64_t shards_before) -> std::optional<std::string> {
      const size_t first = portion(sorted.size(), shards_before, note_.count);
      return first < sorted.size() ? std::optional(sorted[first].path) : std::nullopt;
    };
    job_.range = {border(note_.index - 1), border(note_.index), std::nullopt};
  }

  void before_walk(const PathSet& paths) override {
    for (const std::string& path : job_.output_paths.paths()) {
      if (!paths.covers(path) || is_staged_name(path) || job_.root.exclusions().cover(path, false))
        continue;
      throw UsageError(
          "refusing to write a shard's output to " + quote_path(path) +
          ": the other shards would take it for a file of the set; write it outside the tree");
    }
  }

  // Every shard walks the whole tree, so each notes all that it cannot list.
  void on_unreadable(const Node& node) override {
    shard_.note_failure("cannot read " + quote_path(node.path));
  }

  [[nodiscard]] bool counts_outsiders() const override { return note_.index == 1; }

  // A list that is not sound cannot be divided by its paths, so the last shard speaks for them all.
  bool condemns(CheckedList& list, const PathSet& named) override {
    const bool is_last = note_.index == note_.count;
    if (is_last) {
      job_.range = {};
      const Failure first = list.flaws.front();
      list = check_list(job_, named);
      if (list.flaws.empty()) {
        throw UsageError(first.detail + ", but only at the first of two readings");
      }
    }
    Tally flaws;
    for (const Failure& flaw : list.flaws) {
      flaws.add(flaw.reason);
      if (!is_last) say(flaw.detail);
    }
    shard_.note_failure(
        "the list is rejected as " + std::string(name_of(list.flaws.front().reason)),
        flaws.exit_status());
    return is_last;
  }

  // A shard gets no seal, or it would pass as a whole set. It signs its note and its entries.
  bool takes_seal(const Seal& seal) override {
    Seal part = seal;
    if (note_.index != 1) part.roots.clear();  // Once is enough.
    shard_.vouch = [this, part](std::string_view head) {
      return sign_seal(job_.signer(), part, shard_statement(head, part), job_);
    };
    return true;
  }

 private:
  ShardWriter& shard_;
  ShardNote& note_;
  FileJob& job_;
};

}  // namespace

void select_shard_of_files(ShardWriter* shard, FileJob& job) {
  if (shard != nullptr) job.selection = std::make_unique<FileShard>(*shard, job);
}

}  // namespace gpusign
