#include "cli/files/plain_digests.h"

#include <sys/resource.h>

#include <algorithm>

#include "cli/files/hasher.h"
#include "cli/job/engines.h"
#include "gpu/api/hashing.h"

namespace gpusign {
namespace {

// Small files are taken in the order of their paths, and the others in the order of their sizes.
constexpr uint64_t kMaxSmallBytes = uint64_t{64} << 10;
constexpr size_t kSmallFilesInTask = 128;
constexpr uint64_t kMaxSharedBytes = uint64_t{16} << 20;

// Reads files in parts, a few at a time. It passes over any of more than `most_bytes`.
class FileFeed : public HashFeed {
 public:
  FileFeed(const Tree& root, HashKind hash, std::span<Probe* const> files, uint64_t most_bytes)
      : cursor_(root), hash_(hash), waiting_(files), most_bytes_(most_bytes) {}

  bool begin(int slot) override {
    Slot& next = slots_[slot];
    while (!waiting_.empty()) {
      next.probe = waiting_.front();
      waiting_ = waiting_.subspan(1);
      next.done = 0;
      if (cursor_.open(next.probe->node, next.file) && next.probe->take_status(next.file.status) &&
          next.probe->found.size <= most_bytes_) {
        return true;
      }
    }
    return false;
  }

  Part read(int slot) override {
    auto& [probe, file, done] = slots_[slot];
    thread_local std::array<std::vector<uint8_t>, kSha512Slots> rooms;
    std::vector<uint8_t>& room = rooms[slot];
    room.resize(kPartBytes + 1);
    const uint64_t left = file.status.st_size - done;
    const size_t size = std::min<uint64_t>(left, kPartBytes);
    std::string problem = file.read_part(done, size, room.data());
    done += size;
    if (problem.empty() && size == left) problem = file.change_since(file.status);
    if (problem.empty()) return {Bytes(room).first(size), size == left};
    probe->node.fail(std::move(problem));
    return {{}, true};
  }

  void end(int slot, Bytes digest) override {
    Digest& out = slots_[slot].probe->found.digest = {hash_};
    std::ranges::copy(digest, out.bytes.begin());
    slots_[slot].file = RootFile();
  }

 private:
  static constexpr size_t kPartBytes = size_t{64} << 10;

  struct Slot {
    Probe* probe = nullptr;
    RootFile file;
    uint64_t done = 0;
  };

  TreeCursor cursor_;
  const HashKind hash_;
  std::span<Probe* const> waiting_;
  const uint64_t most_bytes_;
  std::array<Slot, kSha512Slots> slots_;
};

// How many files a thread hashes at once. Processors have instructions for SHA-256, which so needs
// no lanes. Each lane holds a descriptor, and the job's workers hash beside the pool's threads.
int lanes_for(HashKind hash, const WorkerPool& pool) {
  constexpr rlim_t kForDirectories = 5;
  rlimit open_files{};
  if (hash != HashKind::kSha512 || getrlimit(RLIMIT_NOFILE, &open_files) != 0) return 1;
  const rlim_t each = open_files.rlim_cur / (pool.threads() + kMaxWorkers);
  return static_cast<int>(std::clamp(each, kForDirectories + 1, kForDirectories + kSha512Slots) -
                          kForDirectories);
}

void hash_files(const Tree& root, HashKind hash, int lanes, std::span<Probe* const> files,
                uint64_t most_bytes) {
  FileFeed feed(root, hash, files, most_bytes);
  if (lanes > 1) return sha512_each(feed, lanes);
  while (feed.begin(0)) {
    Hasher hasher(hash);
    for (HashFeed::Part part = {{}, false}; !part.is_last; hasher.update(part.bytes)) {
      part = feed.read(0);
    }
    feed.end(0, hasher.finish().view());
  }
}

using Files = std::span<Probe* const>;

uint64_t bytes_in(const Probe* probe) { return probe->found.size.value_or(0); }

// Divides files, the largest first, into tasks that keep all lanes busy until the first is done.
// But a lane is slower than a core alone, so huge files share a task only if threads are short.
std::vector<Files> tasks_of(Files files, size_t lanes, size_t threads) {
  const size_t huge = std::ranges::count_if(
      files, [](const Probe* probe) { return bytes_in(probe) > kMaxSharedBytes; });
  const size_t huge_in_task = std::clamp<size_t>(huge / threads, 1, lanes);
  std::vector<Files> tasks;
  for (size_t first = 0, end = 0; first < files.size(); first = end) {
    if (first < huge) {
      end = std::min(first + huge_in_task, huge);
    } else {
      for (uint64_t bytes = 0;
           end < files.size() && bytes + bytes_in(files[end]) <= lanes * bytes_in(files[first]);
           ++end) {
        bytes += bytes_in(files[end]);
      }
    }
    tasks.push_back(files.subspan(first, end - first));
  }
  return tasks;
}

}  // namespace

void take_plain_digests(const Tree& root, WorkerPool& pool, HashKind hash, Files files) {
  const int lanes = lanes_for(hash, pool);
  const size_t each = std::clamp<size_t>(files.size() / pool.threads(), lanes, kSmallFilesInTask);
  pool.for_each((files.size() + each - 1) / each, [&](size_t task) {
    const Files rest = files.subspan(task * each);
    hash_files(root, hash, lanes, rest.first(std::min(each, rest.size())), kMaxSmallBytes);
  });

  std::vector<Probe*> large;
  std::ranges::copy_if(files, std::back_inserter(large), [](const Probe* probe) {
    return probe->node.kind == NodeKind::kFile && bytes_in(probe) > kMaxSmallBytes;
  });
  std::ranges::sort(large, std::greater(), [](const Probe* probe) { return bytes_in(probe); });
  const std::vector<Files> tasks = tasks_of(large, lanes, pool.threads());
  pool.for_each(tasks.size(),
                [&](size_t i) { hash_files(root, hash, lanes, tasks[i], UINT64_MAX); });
}

}  // namespace gpusign
