// Writes FILE.sig beside each file.
#include <cerrno>

#include "cli/files/detached_worker.h"
#include "cli/system/staged_file.h"
#include "formats/json/string.h"

namespace gpusign {
namespace detached {
namespace {

class DetachedSigner : public DetachedWorker {
 public:
  DetachedSigner(FileJob& job, Walk& walk, bool list_follows, bool force)
      : DetachedWorker(job, walk, Operation::kSign, false),
        list_follows_(list_follows),
        force_(force),
        key_file_(identity_of(job.keys.given_files().front())) {}

  void work() override {
    DetachedWorker::work();
    for_each_path(job_.root, job_.pool, tasks_.size(), [&](TreeCursor& cursor, size_t i) {
      if (tasks_[i].pending()) write_signature(cursor, tasks_[i]);
    });
    sync_directories();
  }

  void deliver() override {
    for (const Task& task : tasks_) {
      if (task.skipped || (list_follows_ && task.reason == Reason::kNone)) continue;
      page_.count(task.reason, task.detail);
    }
    if (list_follows_) page_.shown = taken_;
    page_.deliver();
  }

 private:
  // The shard that will list a signature file must be the one to write it.
  [[nodiscard]] bool is_own(const std::string& path) const override {
    const bool stands_for_itself =
        !job_.range.size || is_signature_name(path) || is_staged_name(path);
    return job_.range.contains(stands_for_itself ? path : path + std::string(kSignatureSuffix));
  }

  void prepare(TreeCursor& cursor, Task& task) const override {
    const std::string& path = task.node.path;
    const bool is_link = task.node.kind == NodeKind::kLink;
    const bool is_file = task.node.kind == NodeKind::kFile;
    const bool is_readable = task.node.kind != NodeKind::kUnreadable;
    const bool is_signature = is_file && is_signature_name(path);
    if (job_.is_output(path) || (list_follows_ && is_readable && (!is_file || is_signature)) ||
        (is_signature && has_subject(cursor, path))) {
      task.skipped = true;
    } else if (is_link || is_signature) {
      task.fail(Reason::kUnsupported,
                "cannot sign " + quote_path(path) + " with --detached: it is " +
                    (is_link ? "a symbolic link" : "a .sig file with no file of its own") +
                    "; add -o for a list that covers it");
    } else if (!is_file) {
      task.fail_to_read(task.node);
    } else if (check_destination(cursor, task)) {
      load_content(job_.root, cursor, task);
    }
  }

  static bool cannot_write(Task& task, const std::string& why) {
    return task.fail(
        Reason::kUnreadable,
        "cannot write " + quote_path(task.node.path + std::string(kSignatureSuffix)) + ": " + why);
  }

  bool check_destination(TreeCursor& cursor, Task& task) const {
    Node node{task.node.path + std::string(kSignatureSuffix)};
    if (job_.is_output(node.path)) return cannot_write(task, "it is also an output");
    const std::optional<TreeCursor::Place> place = cursor.reach(node);
    if (!place) return cannot_write(task, node.problem);
    struct stat status {};
    if (fstatat(place->directory, place->name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
      return errno == ENOENT || cannot_write(task, describe_errno(errno));
    }
    if (!S_ISREG(status.st_mode)) return cannot_write(task, "it is not a regular file");
    if (key_file_ == FileIdentity{status.st_dev, status.st_ino}) {
      return cannot_write(task, "it is the key");
    }
    return force_ || status.st_size == 0 || check_form(cursor, node, task);
  }

  // PGP and SSH name their signatures FILE.sig too.
  bool check_form(TreeCursor& cursor, Node& earlier, Task& task) const {
    const Algorithm& algorithm = *job_.keys.given().front()->key.algorithm;
    RootFile file;
    std::string content;
    if (!cursor.open(earlier, file) ||
        (file.status.st_size <= kMaxSignatureBytes && !read_whole(earlier, file, content))) {
      return cannot_write(task, earlier.problem);
    }
    return (has_signature_form(algorithm, as_bytes(content)) && !is_utf8(content)) ||
           cannot_write(task, "it is not a " + std::string(algorithm.name) +
                                  " signature, and may be another program's; --force replaces it");
  }

  void write_signature(TreeCursor& cursor, Task& task) const {
    Node node{task.node.path + std::string(kSignatureSuffix)};
    const std::optional<TreeCursor::Place> place = cursor.reach(node);
    if (!place) {
      cannot_write(task, node.problem);
      return;
    }
    try {
      StagedFile file(place->name, 0666, place->directory);
      file.write(as_text(batch_.signature(task.first_item)));
      file.sync();
      file.publish_replacing();
    } catch (const UsageError& error) {  // The directory is closed to us.
      task.fail(Reason::kUnreadable,
                "cannot sign " + quote_path(task.node.path) + ": " + error.what());
    }
  }

  void sync_directories() {
    TreeCursor cursor(job_.root);
    std::string synced;
    for (Task& task : tasks_) {
      if (!task.pending() || directory_of(task.node.path) == synced) continue;
      synced = directory_of(task.node.path);
      if (const std::optional<TreeCursor::Place> place = cursor.reach(task.node)) {
        sync_directory(".", place->directory);
      } else {
        cannot_write(task, task.node.problem);
      }
    }
  }

  const bool list_follows_;
  const bool force_;
  const std::optional<FileIdentity> key_file_;
};

}  // namespace
}  // namespace detached

void sign_detached(FileJob& job, const PathSet& named, bool list_follows, bool force) {
  detached::Walk walk{job.walk(named)};
  run_in_order(job.signing_workers(), [&] {
    return std::make_unique<detached::DetachedSigner>(job, walk, list_follows, force);
  });
  job.run.begin_stage();
}

}  // namespace gpusign
