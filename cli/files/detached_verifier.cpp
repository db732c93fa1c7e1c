// Checks each file against its FILE.sig.
#include "cli/files/detached_worker.h"
#include "cli/job/signature_hint.h"

namespace gpusign {
namespace detached {
namespace {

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
      if (task.reason == Reason::kBadSignature && is_encoded_text(as_bytes(task.signature))) {
        job_.run.show_error(quote_path(task.node.path + std::string(kSignatureSuffix)) +
                            " holds base64 or hex text, and not the signature's raw bytes");
      }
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
}  // namespace detached

void verify_detached(FileJob& job, const VerifyFilesOptions& options) {
  std::vector<std::string> paths = paths_beneath(job.root, options.operands);
  if (paths.empty()) paths.emplace_back();
  // To name FILE.sig is to ask about FILE.
  TreeCursor cursor(job.root);
  for (std::string& path : paths) {
    Node node{path};
    cursor.look(node);
    if (node.kind != NodeKind::kDirectory && is_signature_name(path) &&
        detached::has_subject(cursor, path)) {
      path = detached::subject_of(path);
    }
  }
  const PathSet named(std::move(paths));
  job.divide(named, true);
  job.range.omits_staged = false;  // Nothing is being written, so such a file was added.
  detached::Walk walk{job.walk(named)};
  run_in_order(job.run.workers(), [&] {
    return std::make_unique<detached::DetachedVerifier>(job, walk, named, options);
  });
}

}  // namespace gpusign
