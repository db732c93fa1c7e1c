// FILE.sig beside each file: what its signer and its verifier share.
#pragma once

#include "cli/files/file_job.h"
#include "cli/files/tree.h"
#include "cli/files/walker.h"
#include "cli/job/batch_builder.h"
#include "cli/job/messages.h"
#include "cli/job/page.h"
#include "cli/job/pipeline.h"

namespace gpusign {

// Writes FILE.sig beside each file. If a list follows, that counts the files that went well, and
// covers links and any signature file that has lost its subject.
void sign_detached(FileJob& job, const PathSet& named, bool list_follows, bool force);

void verify_detached(FileJob& job, std::vector<std::string> paths, bool allow_added);

inline constexpr size_t kDetachedChunkFiles = 512;
inline constexpr off_t kMaxSignatureFileBytes = off_t{64} << 10;

std::string subject_of(const FileJob& job, const std::string& signature_path);

// Whether a walk gives a verdict on the subject of this signature file.
bool has_subject(const FileJob& job, TreeCursor& cursor, const std::string& signature_path);

// Reads a signature file. One that is too large to be a signature reads as empty.
bool read_signature(TreeCursor& cursor, Node& node, std::string& content);
// The same for one that is open. Returns the problem, if any.
std::string read_signature(const RootFile& file, std::string& content);

// The best of the answers that one message got from its items, which are each of another key.
Failure best_answer(const BatchBuilder& batch, std::span<const Item> items, const std::string& path,
                    const FileSource* source);

// Says so if a bad signature is evidently text.
void hint_at_text(FileJob& job, const std::string& path, std::string_view signature);

// One path on its way to a verdict.
struct DetachedFile : Failure {
  [[nodiscard]] bool pending() const { return !skipped && ok(); }

  Node node;
  bool skipped = false;
  std::string content;                 // Of a small file.
  std::unique_ptr<FileSource> source;  // Of a large one, which the engine reads.
  std::string signature;
  size_t first_item = 0;
};

// Takes a chunk of the walk, prepares each file, and runs those that remain under every key.
class DetachedWorker : public Worker {
 public:
  DetachedWorker(FileJob& job, PathFeed& feed, Operation operation)
      : job_(job), feed_(feed), batch_(operation), page_(job.new_page()) {}

  bool cut(Turn& turn) override;
  void work(Turn& turn) override;

 protected:
  // Loads the content, or fails or skips the file. Called from any thread.
  virtual void prepare(TreeCursor& cursor, DetachedFile& file) const = 0;
  bool load_content(TreeCursor& cursor, DetachedFile& file) const;

  FileJob& job_;
  PathFeed& feed_;
  std::vector<DetachedFile> files_;
  BatchBuilder batch_;
  Page page_;

 private:
  std::vector<Node> nodes_;
  uint64_t paths_ahead_ = 0;
};

}  // namespace gpusign
