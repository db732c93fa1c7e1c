#include "cli/files/detached_stream.h"

#include "cli/files/detached.h"

namespace gpusign {
namespace {

RootFile open_held(const Input& input) {
  RootFile file;
  file.descriptor = open_input(input);
  file.status = status_of(file.descriptor.get());
  return file;
}

// Runs the message under each of the job's keys.
class Trial : public MessageSource {
 public:
  Trial(FileJob& job, Operation operation, std::string_view signature)
      : batch(operation),
        file_(open_held(job.inputs.front())),
        content_(job.root, job.inputs.front().name, file_.status, true) {
    for (const KnownKey* key : job.keys->given()) batch.add_item(*key, {}, signature, this);
    batch.process(job.engine.get(), job.summary.tally);
    failure = best_answer(batch, batch.items, job.inputs.front().name, &content_);
  }

  bool read(const Sink& sink) override { return content_.read_from(file_, sink); }

  BatchBuilder batch;
  Failure failure;

 private:
  const RootFile file_;
  FileSource content_;
};

}  // namespace

void sign_stream(FileJob& job) {
  OutputFile& output = job.outputs.main();
  if (output.is_terminal() || job.format.compressed) {
    throw UsageError("a signature is raw bytes; write it to a pipe, or a file not named *.zst");
  }
  if (job.root.passphrase_file && job.inputs.front().identity == job.root.passphrase_file) {
    throw UsageError("refusing to sign " + job.inputs.front().name + ": it holds the passphrase");
  }
  const Trial trial(job, Operation::kSign, {});
  if (!trial.failure.ok()) throw UsageError(trial.failure.detail);
  output.write(as_text(trial.batch.output_at(trial.batch.items.front().signature)));
  job.summary.tally.add(Reason::kNone);
}

void verify_stream(FileJob& job) {
  const Input& input = job.inputs.back();
  const RootFile file = open_held(input);
  std::string signature;
  if (const std::string problem = read_signature(file, signature); !problem.empty()) {
    throw UsageError("cannot read " + input.name + ": " + problem);
  }
  const Trial trial(job, Operation::kVerify, signature);
  Page page = job.new_page();
  add_file_verdict(page, job.inputs.front().path, 1, trial.failure);
  job.write(page);
  if (trial.failure.reason == Reason::kBadSignature) hint_at_text(job, input.name, signature);
}

}  // namespace gpusign
