#include "cli/files/detached.h"

#include "cli/job/signature_hint.h"

namespace gpusign {

std::string subject_of(const FileJob& job, const std::string& signature_path) {
  return signature_path.substr(0, signature_path.size() - job.suffix.size());
}

bool has_subject(const FileJob& job, TreeCursor& cursor, const std::string& signature_path) {
  Node subject{subject_of(job, signature_path)};
  const std::string_view name = last_component(subject.path);
  if (name == "." || name == ".." || job.is_signature_name(name)) return false;
  cursor.look(subject);
  return subject.kind != NodeKind::kAbsent && subject.kind != NodeKind::kDirectory;
}

bool read_signature(TreeCursor& cursor, Node& node, std::string& content) {
  RootFile file;
  if (!cursor.open(node, file)) return false;
  std::string problem = read_signature(file, content);
  return problem.empty() || node.fail(std::move(problem));
}

std::string read_signature(const RootFile& file, std::string& content) {
  if (file.status.st_size > kMaxSignatureFileBytes) return {};
  return file.stream(file.status, [&](Bytes part) { content += as_text(part); });
}

Failure best_answer(const BatchBuilder& batch, std::span<const Item> items, const std::string& path,
                    const FileSource* source) {
  Failure failure = {Reason::kBadSignature};
  for (const Item& item : items) {
    if (const std::string* refusal = batch.why_no_leaf(item)) {
      return {Reason::kBadKey, "cannot sign " + quote_path(path) + ": " + *refusal};
    }
    if (item.status == Status::kOk) return {};
    if (item.status == Status::kBadKey) throw UsageError(describe_bad_key(batch, item));
    if (item.status == Status::kUnreadable) failure = source->failure();
  }
  return failure;
}

void hint_at_text(FileJob& job, const std::string& path, std::string_view signature) {
  if (!is_encoded_text(as_bytes(signature))) return;
  job.summary.show_error(quote_path(path) +
                         " holds base64 or hex text, and not the signature's raw bytes");
}

bool DetachedWorker::load_content(TreeCursor& cursor, DetachedFile& file) const {
  RootFile open;
  if (!cursor.open(file.node, open)) return file.fail(file.node.failure());
  // Verifying is screened too, or a seal's signature would pass as that of a file.
  file.source = std::make_unique<FileSource>(job_.root, file.node.path, open.status, true);
  if (!file.source->is_small()) return true;
  const std::unique_ptr<FileSource> source = std::move(file.source);
  return source->read_from(open, [&](Bytes part) { file.content += as_text(part); }) ||
         file.fail(source->failure());
}

bool DetachedWorker::cut(Turn& /*turn*/) {
  paths_ahead_ = feed_.cut(nodes_, page_);
  return !nodes_.empty();
}

void DetachedWorker::work(Turn& turn) {
  page_.begin();
  batch_.clear();
  files_.clear();
  files_.resize(nodes_.size());
  for_each_path(job_.root, job_.engine.pool(), files_.size(), [&](TreeCursor& cursor, size_t i) {
    files_[i].node = std::move(nodes_[i]);
    prepare(cursor, files_[i]);
  });
  for (DetachedFile& file : files_) {
    if (!file.pending()) continue;
    file.first_item = batch_.items.size();
    for (const KnownKey* key : job_.keys->given()) {
      batch_.add_item(*key, file.content, file.signature, file.source.get());
    }
  }
  batch_.process(job_.engine.get(), page_.tally, paths_ahead_, &turn);
  for (DetachedFile& file : files_) {
    if (!file.pending()) continue;
    const auto items = std::span(batch_.items).subspan(file.first_item, job_.keys->given().size());
    file.fail(best_answer(batch_, items, file.node.path, file.source.get()));
  }
}

}  // namespace gpusign
