// Writes FILE.sig beside each file.
#include <algorithm>
#include <cerrno>

#include "cli/files/detached.h"
#include "cli/files/file_job.h"
#include "cli/system/staged_file.h"
#include "formats/json/string.h"

namespace gpusign {
namespace {

class DetachedSigner : public DetachedWorker {
 public:
  DetachedSigner(FileJob& job, PathFeed& feed, bool list_follows, bool force)
      : DetachedWorker(job, feed, Operation::kSign),
        list_follows_(list_follows),
        force_(force),
        key_file_(identity_of(job.keys->given_files().front())) {}

  bool cut(Turn& turn) override {
    const bool has_chunk = DetachedWorker::cut(turn);
    if (list_follows_) page_.shown = feed_.taken();
    return has_chunk;
  }

  void work(Turn& turn) override {
    DetachedWorker::work(turn);
    for_each_path(job_.root, job_.engine.pool(), files_.size(), [&](TreeCursor& cursor, size_t i) {
      if (files_[i].pending()) write_signature(cursor, files_[i]);
    });
    sync_directories();
  }

  void write() override {
    for (const DetachedFile& file : files_) {
      if (!file.skipped && !(list_follows_ && file.ok())) page_.count(file);
    }
    job_.write(page_);
  }

 private:
  void prepare(TreeCursor& cursor, DetachedFile& file) const override {
    const std::string& path = file.node.path;
    const bool is_link = file.node.kind == NodeKind::kLink;
    const bool is_file = file.node.kind == NodeKind::kFile;
    const bool is_readable = file.node.kind != NodeKind::kUnreadable;
    const bool is_signature = is_file && job_.is_signature_name(path);
    if (job_.is_output(path) || file.node.kind == NodeKind::kDirectory ||
        (list_follows_ && is_readable && (!is_file || is_signature)) ||
        (is_signature && has_subject(job_, cursor, path))) {
      file.skipped = true;
    } else if (is_link || is_signature) {
      file.fail(
          Reason::kUnsupported,
          "cannot sign " + quote_path(path) + " with --detached: it is " +
              (is_link ? "a symbolic link" : "a " + job_.suffix + " file with no file of its own") +
              "; add -o for a list that covers it");
    } else if (!is_file) {
      file.fail(file.node.failure());
    } else if (check_destination(cursor, file)) {
      load_content(cursor, file);
    }
  }

  bool cannot_write(DetachedFile& file, const std::string& why) const {
    return file.fail(Reason::kUnreadable,
                     "cannot write " + quote_path(file.node.path + job_.suffix) + ": " + why);
  }

  bool check_destination(TreeCursor& cursor, DetachedFile& file) const {
    Node node{file.node.path + job_.suffix};
    if (job_.is_output(node.path)) return cannot_write(file, "it is also an output");
    const std::optional<TreeCursor::Place> place = cursor.reach(node);
    if (!place) return cannot_write(file, node.problem);
    struct stat status {};
    if (fstatat(place->directory, place->name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
      return errno == ENOENT || cannot_write(file, describe_errno(errno));
    }
    if (!S_ISREG(status.st_mode)) return cannot_write(file, "it is not a regular file");
    if (key_file_ == FileIdentity{status.st_dev, status.st_ino}) {
      return cannot_write(file, "it is the key");
    }
    return force_ || status.st_size == 0 || check_form(cursor, node, file);
  }

  // PGP and SSH name their signatures FILE.sig too.
  bool check_form(TreeCursor& cursor, Node& earlier, DetachedFile& file) const {
    const std::string_view scheme = job_.signer().key.algorithm->scheme_name;
    std::string content;
    if (!read_signature(cursor, earlier, content)) return cannot_write(file, earlier.problem);
    const bool is_ours = std::ranges::any_of(algorithms(), [&](const Algorithm& algorithm) {
      return algorithm.scheme_name == scheme && has_signature_form(algorithm, as_bytes(content));
    });
    return (is_ours && !is_utf8(content)) ||
           cannot_write(file, "it is no " + std::string(scheme) +
                                  " signature, and may be another program's; --force replaces it");
  }

  void write_signature(TreeCursor& cursor, DetachedFile& file) const {
    Node node{file.node.path + job_.suffix};
    const std::optional<TreeCursor::Place> place = cursor.reach(node);
    if (!place) {
      cannot_write(file, node.problem);
      return;
    }
    try {
      StagedFile staged(place->name, 0666, place->directory);
      staged.write(as_text(batch_.output_at(batch_.items[file.first_item].signature)));
      staged.sync();
      staged.publish_replacing();
    } catch (const UsageError& error) {  // The directory is closed to us.
      file.fail(Reason::kUnreadable,
                "cannot sign " + quote_path(file.node.path) + ": " + error.what());
    }
  }

  void sync_directories() {
    TreeCursor cursor(job_.root);
    std::string synced;
    for (DetachedFile& file : files_) {
      if (!file.pending() || directory_of(file.node.path) == synced) continue;
      synced = directory_of(file.node.path);
      if (const std::optional<TreeCursor::Place> place = cursor.reach(file.node)) {
        sync_directory(".", place->directory);
      } else {
        cannot_write(file, file.node.problem);
      }
    }
  }

  const bool list_follows_;
  const bool force_;
  const std::optional<FileIdentity> key_file_;
};

}  // namespace

void sign_detached(FileJob& job, const PathSet& named, bool list_follows, bool force) {
  // The range that will list a signature file must be the one to write it.
  PathFeed feed(job, named, kDetachedChunkFiles, [&](const std::string& path) {
    const bool stands_for_itself = job.is_signature_name(path) || is_staged_name(path);
    return job.range.contains(stands_for_itself ? path : path + job.suffix);
  });
  run_pipeline<DetachedSigner>(job.engine.workers(), job, feed, list_follows, force);
  job.summary.progress.begin_stage(job.kind.noun);
}

}  // namespace gpusign
