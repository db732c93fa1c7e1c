#include "cli/pipeline/job.h"

#include <utility>

namespace gpusign {

Job::Job(JobKind kind, const JobOptions& options, OutputFormat format, const KeySet* keys)
    : format_(format),
      has_engine_(keys != nullptr),
      inputs_(check_inputs(options.inputs)),
      run_(kind, options, inputs_, keys),
      framer_(format) {
  if (format.format == Format::kArchive || format.compressed) run_.expect_binary_output();
}

bool Job::run(const HandlerFactory& make_handler) {
  Engine* engine = has_engine_ ? &run_.engine() : nullptr;
  run_pipeline(inputs_, {make_handler, engine, format_, run_.workers()}, *this);
  run_.clear_progress();
  return !run_.lacks_records();
}

Exit Job::finish() {
  if (!run_.lacks_records()) {
    begin_output();
    output().write(framer_.closing());
  }
  return run_.finish(inputs_.size() == 1 ? inputs_.front().name : "any input");
}

void Job::write(const Block& block, const Tally& of_block) {
  if (!block.bytes.empty()) {
    if (wants_private_ && !std::exchange(is_private_, true)) output().keep_private();
    begin_output();
    output().write(block.bytes);
    framer_.count(block);
  }
  run_.count(of_block);
}

void Job::begin_output() {
  if (!std::exchange(output_begun_, true)) output().write(framer_.opening());
}

}  // namespace gpusign
