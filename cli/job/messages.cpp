#include "cli/job/messages.h"

#include "cli/terminal/diagnostics.h"
#include "formats/file_set/file_set.h"

namespace gpusign {
namespace {

constexpr size_t kMaxShownPathBytes = 512;

std::string quote_file(std::string_view path) {
  return path.size() > kMaxShownPathBytes ? '(' + std::to_string(path.size()) + " bytes long)"
                                          : '"' + printable(path) + '"';
}

// Watches the bytes of a message, in whatever parts they come.
class StatementScreen {
 public:
  static Failure refusal(const std::string& what) {
    return {Reason::kUnsupported,
            what + " begins like the signed bytes of a file set, which only a list may have"};
  }

  StatementScreen& see(Bytes part) {
    const std::string_view front = as_text(part).substr(0, awaited_.size());
    matches_ = matches_ && awaited_.starts_with(front);
    awaited_.remove_prefix(front.size());
    return *this;
  }
  [[nodiscard]] bool passes() const { return !matches_ || !awaited_.empty(); }

 private:
  std::string_view awaited_ = kStatementPrefix;
  bool matches_ = true;
};

}  // namespace

Failure screen_message(Bytes message) {
  return StatementScreen().see(message).passes() ? Failure()
                                                 : StatementScreen::refusal("the message");
}

Failure unreadable_file(std::string_view path, const std::string& problem) {
  return {Reason::kUnreadable, "cannot read file " + quote_file(path) + ": " + problem};
}

bool FileSource::read(const Sink& sink) {
  if (hash_ == nullptr) return read_from(root_.open(path_), sink);
  Prehasher hasher;
  hasher.begin(*hash_);
  if (!read_from(root_.open(path_), [&](Bytes part) { hasher.update(part); })) return false;
  sink(hasher.finish().bytes());
  return true;
}

bool FileSource::read_from(const RootFile& file, const Sink& sink) {
  StatementScreen screen;
  const auto pass_on = [&](Bytes part) {
    if (!screened_ || screen.see(part).passes()) sink(part);
  };
  std::string problem = file.descriptor ? file.stream(status_, pass_on) : file.problem;
  if (problem.empty() && screen.passes()) return true;
  const std::scoped_lock lock(mutex_);
  problem_ = std::move(problem);
  is_statement_ = !screen.passes();
  return false;
}

Failure FileSource::failure() const {
  const std::scoped_lock lock(mutex_);
  if (is_statement_) return StatementScreen::refusal(quote_file(path_));
  // With no problem of its own, a scheme that reads twice found the two readings to differ.
  return unreadable_file(path_, problem_.empty() ? kChangedWhileRead : problem_);
}

}  // namespace gpusign
