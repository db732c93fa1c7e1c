#include "cli/files/verity_digests.h"

#include <algorithm>
#include <atomic>

#include "cli/files/hasher.h"

namespace gpusign {
namespace {

constexpr size_t kBlockBytes = VerityTree::kBlockBytes;
// A load is what the engine gets at once: many small files, or a stretch of a large one. With the
// byte that shows a file's growth it fits 4 MiB, and it is whole blocks of level 1 for either hash.
constexpr size_t kLoadBytes = kBlockBytes * 128 * 7;
// The loads that are planned at once, which bounds memory whatever the size of a file.
constexpr size_t kLoadsInRound = 1024;
constexpr unsigned kSpareReaders = 3;

constexpr uint64_t blocks_in(uint64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes; }

struct File {
  [[nodiscard]] uint64_t size() const { return status.st_size; }

  Probe* probe;
  struct stat status;
  VerityTree tree;
};

struct Stretch {
  [[nodiscard]] bool is_whole() const { return size == file->size(); }

  File* file;
  uint64_t offset;
  size_t size;
  Node node;            // Its own copy, which says if the stretch could not be read.
  std::string level_2;  // If it is not whole.
};

using Load = std::vector<Stretch>;

}  // namespace

// One call's files on their way through the engine.
class VerityDigests::Reading {
 public:
  Reading(VerityDigests& shared, HashKind hash) : shared_(shared), hash_(hash) {}

  void run(std::span<Probe* const> probes, Tally& tally, uint64_t files_ahead) {
    find_sizes(probes);
    blocks_ahead_ += blocks_ahead_ * files_ahead / probes.size();
    for (File& file : files_) plan(file);
    run_round();
    tally.used_cpu |= used_[static_cast<size_t>(Backend::kCpu)];
    tally.used_gpu |= used_[static_cast<size_t>(Backend::kGpu)];
  }

 private:
  void find_sizes(std::span<Probe* const> probes) {
    for (Probe* probe : probes) files_.push_back({probe, {}, VerityTree(hash_)});
    for_each_path(shared_.root_, shared_.engine_.pool(), files_.size(),
                  [&](TreeCursor& cursor, size_t i) {
                    auto& [probe, status, tree] = files_[i];
                    const bool is_there = cursor.inspect(probe->node, status);
                    if (is_there && probe->node.kind != NodeKind::kFile)
                      probe->node.fail(kChangedWhileRead);
                    if (probe->node.kind != NodeKind::kFile || !probe->take_status(status))
                      probe = nullptr;
                  });
    std::erase_if(files_, [](const File& file) { return file.probe == nullptr; });
    for (const File& file : files_) blocks_ahead_ += blocks_in(file.size());
  }

  // An empty file has one stretch too, since it must be seen to be readable.
  void plan(File& file) {
    uint64_t offset = 0;
    do {
      const size_t size = std::min<uint64_t>(file.size() - offset, kLoadBytes);
      if (loads_.empty() || size > room_) {
        if (loads_.size() == kLoadsInRound) run_round();
        loads_.emplace_back();
        room_ = kLoadBytes;
      }
      loads_.back().push_back({&file, offset, size, file.probe->node, {}});
      room_ -= blocks_in(size) * kBlockBytes;
      offset += size;
    } while (offset < file.size() && file.probe->node.kind == NodeKind::kFile);
  }

  void run_round() {
    shared_.readers_.for_each(loads_.size(), [this](size_t i) {
      shared_.buffers_.with_slot([&](Buffers& buffers) { hash_load(loads_[i], buffers); });
    });
    for (Load& load : loads_) {
      for (Stretch& stretch : load) {
        File& file = *stretch.file;
        if (stretch.node.kind != NodeKind::kFile) file.probe->node = std::move(stretch.node);
        if (stretch.is_whole()) continue;
        file.tree.add(2, as_bytes(stretch.level_2));
        if (stretch.offset + stretch.size == file.size()) finish(file);
      }
    }
    loads_.clear();
  }

  void hash_load(Load& load, Buffers& buffers) {
    Batch& batch = buffers.batch;
    read_load(load, buffers.blocks);
    Bytes digests = batch.input_at(plan_hashes(buffers.blocks, batch));
    batch.items_to_follow = blocks_ahead_ -= batch.units();
    if (batch.units() != 0) used_[static_cast<size_t>(shared_.engine_.get().process(batch))] = true;
    for (Stretch& stretch : load) {
      const Bytes level_1 = digests.first(blocks_in(stretch.size) * size_of(hash_));
      digests = digests.subspan(level_1.size());
      if (stretch.is_whole()) {
        stretch.file->tree.add(1, level_1);
        finish(*stretch.file);
      } else {
        stretch.level_2 = VerityTree::level_above(hash_, level_1);
      }
    }
  }

  void read_load(Load& load, HostBuffer& blocks) const {
    TreeCursor cursor(shared_.root_);
    blocks.resize(kLoadBytes + 1);  // Once, so that it is pinned once.
    size_t filled = 0;
    for (Stretch& stretch : load) {
      uint8_t* out = blocks.data() + filled;
      if (RootFile file; cursor.open(stretch.node, file)) {
        file.status = stretch.file->status;
        std::string problem = file.read_part(stretch.offset, stretch.size, out);
        if (problem.empty()) problem = file.change_since(file.status);
        if (!problem.empty()) stretch.node.fail(std::move(problem));
      }
      filled += blocks_in(stretch.size) * kBlockBytes;
      std::fill(out + stretch.size, blocks.data() + filled, 0);
    }
    blocks.resize(filled);
  }

  // Gives the place of the blocks' digests.
  Slice plan_hashes(HostBuffer& blocks, Batch& batch) const {
    const auto count = static_cast<uint32_t>(blocks.size() / kBlockBytes);
    const auto each = static_cast<uint32_t>(size_of(hash_));
    batch.clear();
    batch.operation = Operation::kVerify;
    batch.text = &blocks;
    batch.input.resize(kLoadBytes / kBlockBytes * (each + sizeof(TextHash)));  // Likewise.
    batch.input.resize(0);
    const Slice digests = Batch::append(batch.input, size_t{count} * each);
    batch.text_hashes = Batch::append(batch.input, count * sizeof(TextHash));
    auto* tasks = reinterpret_cast<TextHash*>(batch.input_at(batch.text_hashes).data());
    for (uint32_t i = 0; i < count; ++i) {
      tasks[i] = {{i * uint32_t{kBlockBytes}, kBlockBytes}, {digests.offset + i * each, each}};
    }
    return digests;
  }

  static void finish(File& file) {
    file.probe->found.digest = VerityTree(std::move(file.tree)).finish(file.size());
  }

  VerityDigests& shared_;
  const HashKind hash_;
  std::vector<File> files_;
  std::vector<Load> loads_;
  size_t room_ = 0;  // In the last load.
  std::atomic<uint64_t> blocks_ahead_ = 0;
  std::array<std::atomic<bool>, 2> used_{};  // By Backend.
};

VerityDigests::VerityDigests(const Tree& root, JobEngine& engine, const EngineOptions& options)
    : root_(root),
      engine_(engine),
      readers_(
          std::min(options.threads + (options.backend != BackendChoice::kCpu ? kSpareReaders : 0),
                   kMaxWorkers)),
      buffers_(kMaxWorkers, std::make_unique<Buffers>) {}

void VerityDigests::digest(HashKind hash, std::span<Probe* const> files, Tally& tally,
                           uint64_t files_ahead) {
  if (!files.empty()) Reading(*this, hash).run(files, tally, files_ahead);
}

}  // namespace gpusign
