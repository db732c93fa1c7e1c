#include "cli/files/detached.h"

#include <cerrno>

#include "cli/pipeline/messages.h"
#include "cli/pipeline/ordered.h"
#include "cli/staged_file.h"
#include "formats/file_set.h"

namespace gpusign {
namespace {

constexpr size_t kShareFiles = 512;
constexpr size_t kShareSignatureBytes = size_t{4} << 20;
constexpr off_t kMaxCopiedBytes = off_t{16} << 10;
constexpr off_t kMaxSignatureBytes = off_t{64} << 10;

std::string subject_of(const std::string& signature_path) {
  return signature_path.substr(0, signature_path.size() - kSignatureSuffix.size());
}

// Whether a walk gives a verdict on the subject of this signature file.
bool has_subject(TreeCursor& cursor, const std::string& signature_path) {
  Node subject{subject_of(signature_path)};
  const std::string_view name = std::string_view(subject.path).substr(subject.path.rfind('/') + 1);
  if (name == "." || name == ".." || is_signature_name(name)) return false;
  cursor.look(subject);
  return subject.kind != NodeKind::kAbsent && subject.kind != NodeKind::kDirectory;
}

// One path on its way to a verdict.
struct Task {
  explicit Task(Node found) : node(std::move(found)) {}

  bool fail(Reason why, std::string sentence = {}) {
    reason = why;
    detail = std::move(sentence);
    return false;
  }
  bool fail_to_read(const Node& what) { return fail(Reason::kUnreadable, what.complaint()); }
  [[nodiscard]] bool pending() const { return !skipped && reason == Reason::kNone; }

  Node node;
  bool skipped = false;
  Reason reason = Reason::kNone;
  std::string detail;
  std::string content;                 // Of a small file;
  std::unique_ptr<FileSource> source;  // a large one is read by the engine.
  std::string signature;
  size_t first_item = 0;
};

bool read_whole(Node& node, const RootFile& file, std::string& content) {
  std::string problem = file.stream(file.status, [&](Bytes part) { content += as_text(part); });
  return problem.empty() || node.fail(std::move(problem));
}

// Fills `start`, from a file that is longer.
bool read_start(Node& node, const RootFile& file, std::string& start) {
  const ssize_t count = read_fully(file.descriptor.get(), start.data(), start.size(), 0);
  if (count < 0) return node.fail_with_errno();
  return static_cast<size_t>(count) == start.size() || node.fail(kChangedWhileRead);
}

bool load_content(const Root& root, TreeCursor& cursor, Task& task) {
  RootFile file;
  if (!cursor.open(task.node, file)) return task.fail_to_read(task.node);
  std::string start(kStatementPrefix.size(), '\0');
  if (file.status.st_size <= kMaxCopiedBytes) {
    if (!read_whole(task.node, file, task.content)) return task.fail_to_read(task.node);
    start = task.content.substr(0, start.size());
  } else {
    if (!read_start(task.node, file, start)) return task.fail_to_read(task.node);
    task.source = std::make_unique<FileSource>(root, task.node.path, file.status);
  }
  // Otherwise whoever can put a file in the tree could have a seal of their own signed.
  return start != kStatementPrefix ||
         task.fail(Reason::kUnsupported,
                   quote_path(task.node.path) +
                       " begins like the signed bytes of a file set, so it can have no .sig file");
}

// What the workers share, for take().
struct Walk {
  Walker walker;
  uint64_t taken = 0;
};

// Takes a share of the walk, prepares each task, and runs those that remain under every key.
class DetachedWorker : public OrderedWorker {
 public:
  DetachedWorker(FileJob& job, Walk& walk, Operation operation, bool failures_only)
      : job_(job), batch_(operation), page_(job, failures_only), walk_(walk) {}

  bool take() override {
    tasks_.clear();
    size_t most = kShareFiles;
    for (const KnownKey* key : job_.keys.given()) {
      most = std::min(most, kShareSignatureBytes / key->key.algorithm->signature_bytes);
    }
    for (Node node; tasks_.size() < most && walk_.walker.next(node);) {
      if (is_own(node.path)) tasks_.emplace_back(std::exchange(node, Node()));
    }
    // A shard's size leaves the signature files out.
    walk_.taken += std::ranges::count_if(tasks_, [&](const Task& task) {
      return !job_.range.size || !is_signature_name(task.node.path);
    });
    paths_ahead_ = job_.range.paths_ahead(walk_.walker, walk_.taken);
    page_.reach = fraction_done(walk_.taken, paths_ahead_);
    taken_ = walk_.taken;
    return !tasks_.empty();
  }

  void work() override {
    for_each_path(job_.root, job_.pool, tasks_.size(),
                  [&](TreeCursor& cursor, size_t i) { prepare(cursor, tasks_[i]); });
    batch_.clear();
    for (Task& task : tasks_) {
      if (!task.pending()) continue;
      task.first_item = batch_.size();
      for (const KnownKey* key : job_.keys.given()) {
        batch_.add(*key, task.content, task.signature, task.source.get());
      }
    }
    batch_.process(job_.engine, paths_ahead_, page_.tally);
    for (Task& task : tasks_) {
      if (task.pending()) read_answer(task);
    }
  }

 protected:
  [[nodiscard]] virtual bool is_own(const std::string& path) const {
    return job_.range.contains(path);
  }
  // Loads the content, or fails or skips the task. Called from any thread.
  virtual void prepare(TreeCursor& cursor, Task& task) const = 0;

  FileJob& job_;
  std::vector<Task> tasks_;
  KeyedBatch batch_;
  Page page_;
  uint64_t taken_ = 0;  // By all workers, up to the end of this share.

 private:
  void read_answer(Task& task) const {
    if (const std::string* refusal = batch_.refusal(task.first_item)) {
      task.fail(Reason::kBadKey, "cannot sign " + quote_path(task.node.path) + ": " + *refusal);
      return;
    }
    bool unreadable = false;
    for (size_t key = 0; key < job_.keys.given().size(); ++key) {
      const Status status = batch_.status(task.first_item + key);
      if (status == Status::kOk) return;
      unreadable |= status == Status::kUnreadable;
    }
    unreadable ? task.fail(Reason::kUnreadable, task.source->failure())
               : task.fail(Reason::kBadSignature);
  }

  Walk& walk_;
  uint64_t paths_ahead_ = 0;
};

class DetachedSigner : public DetachedWorker {
 public:
  DetachedSigner(FileJob& job, Walk& walk, bool list_follows)
      : DetachedWorker(job, walk, Operation::kSign, false),
        list_follows_(list_follows),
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
    const bool is_signature = is_file && is_signature_name(path);
    if (job_.is_output(path) || (list_follows_ && (!is_file || is_signature)) ||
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
    return key_file_ != FileIdentity{status.st_dev, status.st_ino} ||
           cannot_write(task, "it is the key");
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
  const std::optional<FileIdentity> key_file_;
};

class DetachedVerifier : public DetachedWorker {
 public:
  DetachedVerifier(FileJob& job, Walk& walk, const PathSet& named,
                   const VerifyFilesOptions& options)
      : DetachedWorker(job, walk, Operation::kVerify, options.failures_only),
        named_(named),
        allow_added_(options.allow_added) {}

  void deliver() override {
    uint64_t number = job_.run.tally().records();
    for (const Task& task : tasks_) {
      if (!task.skipped) page_.add_verdict(task.node.path, ++number, task.reason, task.detail);
    }
    page_.deliver();
  }

 private:
  void prepare(TreeCursor& cursor, Task& task) const override {
    Node& node = task.node;
    if (node.kind == NodeKind::kAbsent) {
      task.fail(Reason::kMissing);
    } else if (node.kind == NodeKind::kUnreadable) {
      task.fail_to_read(node);
    } else if (!is_signature_name(node.path)) {
      prepare_subject(cursor, task);
    } else if (job_.is_output(node.path) || has_subject(cursor, node.path)) {
      task.skipped = true;
    } else {
      node.path = subject_of(node.path);
      task.fail(Reason::kMissing);
    }
  }

  void prepare_subject(TreeCursor& cursor, Task& task) const {
    const std::string& path = task.node.path;
    Node signature{path + std::string(kSignatureSuffix)};
    cursor.look(signature);
    if (signature.kind == NodeKind::kAbsent) {
      task.skipped = job_.is_output(path) || (allow_added_ && !named_.contains(path));
      task.fail(Reason::kAdded);
    } else if (job_.is_output(path) || job_.is_output(signature.path)) {
      throw UsageError("refusing to write to " + quote_path(path) + " or its signature");
    } else if (task.node.kind != NodeKind::kFile) {
      task.fail(Reason::kModified);
    } else if (load_signature(cursor, signature, task)) {
      load_content(job_.root, cursor, task);
    }
  }

  static bool load_signature(TreeCursor& cursor, Node& signature, Task& task) {
    if (signature.kind != NodeKind::kFile) {
      if (signature.kind != NodeKind::kUnreadable) signature.fail("it is not a regular file");
      return task.fail_to_read(signature);
    }
    RootFile file;
    if (!cursor.open(signature, file)) return task.fail_to_read(signature);
    if (file.status.st_size > kMaxSignatureBytes) return task.fail(Reason::kBadSignature);
    return read_whole(signature, file, task.signature) || task.fail_to_read(signature);
  }

  const PathSet& named_;
  const bool allow_added_;
};

}  // namespace

bool is_signature_name(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.size() > kSignatureSuffix.size() && name.ends_with(kSignatureSuffix);
}

void sign_detached(FileJob& job, const PathSet& named, bool list_follows) {
  Walk walk{Walker(job.root, job.pool, named)};
  run_in_order(job.signing_workers(),
               [&] { return std::make_unique<DetachedSigner>(job, walk, list_follows); });
  job.run.begin_stage();
}

void verify_detached(FileJob& job, const VerifyFilesOptions& options) {
  std::vector<std::string> paths = paths_beneath(job.root, options.operands);
  if (paths.empty()) paths.emplace_back();
  // To name FILE.sig is to ask about FILE.
  TreeCursor cursor(job.root);
  for (std::string& path : paths) {
    Node node{path};
    cursor.look(node);
    if (node.kind != NodeKind::kDirectory && is_signature_name(path) && has_subject(cursor, path)) {
      path = subject_of(path);
    }
  }
  const PathSet named(std::move(paths));
  job.divide(named, true);
  job.range.omits_staged = false;  // Nothing is being written, so such a file was added.
  Walk walk{Walker(job.root, job.pool, named)};
  run_in_order(job.run.workers(),
               [&] { return std::make_unique<DetachedVerifier>(job, walk, named, options); });
}

}  // namespace gpusign
