// What the signer and the verifier of FILE.sig share.
#pragma once

#include "cli/files/detached.h"
#include "cli/job/pipeline.h"
#include "cli/records/messages.h"

namespace gpusign::detached {

inline constexpr off_t kMaxSignatureBytes = off_t{64} << 10;

std::string subject_of(const std::string& signature_path);
// Whether a walk gives a verdict on the subject of this signature file.
bool has_subject(TreeCursor& cursor, const std::string& signature_path);

// One path on its way to a verdict.
struct Task {
  explicit Task(Node found) : node(std::move(found)) {}

  bool fail(Reason why, std::string sentence = {}) {
    reason = why;
    detail = std::move(sentence);
    return false;
  }
  bool fail(Failure failure) { return fail(failure.reason, std::move(failure.detail)); }
  bool fail_to_read(const Node& what) { return fail(what.reason, what.complaint()); }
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

// Each fails the node, or the task, if it returns false.
bool read_whole(Node& node, const RootFile& file, std::string& content);
bool load_content(const Root& root, TreeCursor& cursor, Task& task);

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

  bool take() override;
  void work() override;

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
  void read_answer(Task& task) const;

  Walk& walk_;
  uint64_t paths_ahead_ = 0;
};

}  // namespace gpusign::detached
