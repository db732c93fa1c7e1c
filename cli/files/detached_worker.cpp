#include "cli/files/detached_worker.h"

#include "cli/system/staged_file.h"
#include "formats/file_set/file_set.h"

namespace gpusign {

bool is_signature_name(std::string_view path) {
  const std::string_view name = last_component(path);
  return name.size() > kSignatureSuffix.size() && name.ends_with(kSignatureSuffix);
}

namespace detached {
namespace {

constexpr size_t kShareFiles = 512;
constexpr size_t kShareSignatureBytes = size_t{4} << 20;

}  // namespace

std::string subject_of(const std::string& signature_path) {
  return signature_path.substr(0, signature_path.size() - kSignatureSuffix.size());
}

bool has_subject(TreeCursor& cursor, const std::string& signature_path) {
  Node subject{subject_of(signature_path)};
  const std::string_view name = last_component(subject.path);
  if (name == "." || name == ".." || is_signature_name(name)) return false;
  cursor.look(subject);
  return subject.kind != NodeKind::kAbsent && subject.kind != NodeKind::kDirectory;
}

bool read_whole(Node& node, const RootFile& file, std::string& content) {
  std::string problem = file.stream(file.status, [&](Bytes part) { content += as_text(part); });
  return problem.empty() || node.fail(std::move(problem));
}

bool load_content(const Root& root, TreeCursor& cursor, Task& task) {
  RootFile file;
  if (!cursor.open(task.node, file)) return task.fail_to_read(task.node);
  // Verifying is screened too, or a seal's signature would pass as that of a file.
  task.source = std::make_unique<FileSource>(root, task.node.path, file.status, true);
  if (!task.source->is_small()) return true;
  const std::unique_ptr<FileSource> source = std::move(task.source);
  return source->read_from(file, [&](Bytes part) { task.content += as_text(part); }) ||
         task.fail(source->failure());
}

bool DetachedWorker::take() {
  tasks_.clear();
  size_t most = kShareFiles;
  for (const KnownKey* key : job_.keys.given()) {
    most = std::min(most, kShareSignatureBytes / key->key.algorithm->signature_bytes);
  }
  size_t bytes = 0;
  for (Node node; tasks_.size() < most && bytes < kMaxChunkPathBytes && walk_.walker.next(node);) {
    if (is_own(node.path))
      bytes += tasks_.emplace_back(std::exchange(node, Node())).node.path.size();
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

void DetachedWorker::work() {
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

void DetachedWorker::read_answer(Task& task) const {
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
  unreadable ? task.fail(task.source->failure()) : task.fail(Reason::kBadSignature);
}

}  // namespace detached
}  // namespace gpusign
