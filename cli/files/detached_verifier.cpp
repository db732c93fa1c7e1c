// Checks each file against its FILE.sig.
#include "cli/files/detached.h"
#include "cli/files/file_job.h"

namespace gpusign {
namespace {

class DetachedVerifier : public DetachedWorker {
 public:
  DetachedVerifier(FileJob& job, PathFeed& feed, const PathSet& named, bool allow_added)
      : DetachedWorker(job, feed, Operation::kVerify), named_(named), allow_added_(allow_added) {}

  void write() override {
    uint64_t number = job_.summary.tally.records();
    for (const DetachedFile& file : files_) {
      if (!file.skipped) add_file_verdict(page_, file.node.path, ++number, file);
      if (file.reason != Reason::kBadSignature) continue;
      hint_at_text(job_, file.node.path + job_.suffix, file.signature);
    }
    job_.write(page_);
  }

 private:
  void prepare(TreeCursor& cursor, DetachedFile& file) const override {
    Node& node = file.node;
    if (node.kind == NodeKind::kAbsent) {
      file.fail(Reason::kMissing);
    } else if (node.kind == NodeKind::kUnreadable) {
      file.fail(node.failure());
    } else if (!job_.is_signature_name(node.path)) {
      prepare_subject(cursor, file);
    } else if (job_.is_output(node.path) || has_subject(job_, cursor, node.path)) {
      file.skipped = true;
    } else {
      node.path = subject_of(job_, node.path);
      file.fail(Reason::kMissing);
    }
  }

  void prepare_subject(TreeCursor& cursor, DetachedFile& file) const {
    const std::string& path = file.node.path;
    Node signature{path + job_.suffix};
    cursor.look(signature);
    if (signature.kind == NodeKind::kAbsent) {
      file.skipped = job_.is_output(path) || (allow_added_ && !named_.contains(path));
      file.fail(Reason::kAdded);
    } else if (job_.is_output(path) || job_.is_output(signature.path)) {
      throw UsageError("refusing to write to " + quote_path(path) + " or its signature");
    } else if (file.node.kind != NodeKind::kFile) {
      file.fail(Reason::kModified);
    } else if (load_signature(cursor, signature, file)) {
      load_content(cursor, file);
    }
  }

  static bool load_signature(TreeCursor& cursor, Node& signature, DetachedFile& file) {
    if (signature.kind != NodeKind::kFile && signature.kind != NodeKind::kUnreadable) {
      signature.fail("it is not a regular file");
    }
    return (signature.kind == NodeKind::kFile &&
            read_signature(cursor, signature, file.signature)) ||
           file.fail(signature.failure());
  }

  const PathSet& named_;
  const bool allow_added_;
};

}  // namespace

void verify_detached(FileJob& job, std::vector<std::string> paths, bool allow_added) {
  // To name FILE.sig is to ask about FILE.
  TreeCursor cursor(job.root);
  for (std::string& path : paths) {
    Node node{path};
    cursor.look(node);
    if (node.kind != NodeKind::kDirectory && job.is_signature_name(path) &&
        has_subject(job, cursor, path)) {
      path = subject_of(job, path);
    }
  }
  const PathSet named(std::move(paths));
  job.selection->choose_in_tree(named, true);
  PathFeed feed(job, named, kDetachedChunkFiles,
                [&](const std::string& path) { return job.range.contains(path); });
  run_pipeline<DetachedVerifier>(job.engine.workers(), job, feed, named, allow_added);
}

}  // namespace gpusign
