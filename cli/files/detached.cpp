#include "cli/files/detached.h"

namespace gpusign {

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

bool read_signature(TreeCursor& cursor, Node& node, std::string& content) {
  RootFile file;
  if (!cursor.open(node, file)) return false;
  if (file.status.st_size > kMaxSignatureFileBytes) return true;
  std::string problem = file.stream(file.status, [&](Bytes part) { content += as_text(part); });
  return problem.empty() || node.fail(std::move(problem));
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
    if (file.pending()) file.fail(answer_for(file));
  }
}

Failure DetachedWorker::answer_for(const DetachedFile& file) const {
  Failure failure = {Reason::kBadSignature};
  for (const Item& item :
       std::span(batch_.items).subspan(file.first_item, job_.keys->given().size())) {
    if (const std::string* refusal = batch_.why_no_leaf(item)) {
      return {Reason::kBadKey, "cannot sign " + quote_path(file.node.path) + ": " + *refusal};
    }
    if (item.status == Status::kOk) return {};
    if (item.status == Status::kBadKey) throw UsageError(describe_bad_key(batch_, item));
    if (item.status == Status::kUnreadable) failure = file.source->failure();
  }
  return failure;
}

}  // namespace gpusign
