// gpusign convert: writes the same records in another format.
#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/job/options.h"
#include "cli/records/failed_record.h"
#include "cli/records/fields.h"
#include "cli/records/record_worker.h"
#include "cli/shards/shards.h"

namespace gpusign {
namespace {

constexpr JobKind kConvert = {"convert", JobKind::kRecords, "converted"};

// An archive's chunks are the batches of whoever reads it, so one that is yet to be signed leaves
// room in them for signatures. Its reader divides them further if that proves too little.
constexpr size_t kRoomForSignature = 1024;

class Converter : public Handler {
 public:
  explicit Converter(Job& job) : job_(job) {}

  // So a shard that has been converted still merges.
  [[nodiscard]] bool takes_bare_notes() const override { return true; }

  size_t prepare(PendingRecord& record, BatchBuilder& /*batch*/) override {
    if (!check_size(record.members, record)) return 0;
    const bool is_signed = find_member(record.members, Field::kSigB64) != nullptr ||
                           find_member(record.members, Field::kSigHex) != nullptr;
    return is_signed ? 0 : kRoomForSignature;
  }

  void render(const PendingRecord& record, const BatchBuilder& /*batch*/, Page& page) override {
    page.count(record);
    if (record.ok()) {
      if (std::any_of(record.members.begin(), record.members.end(), holds_secret_key)) {
        job_.keep_private();
      }
      page.writer.add(record.members);
      return;
    }
    // With any more of its members, a damaged record might come out as one that verifies.
    members_.clear();
    if (const Member* id = find_member(record.members, Field::kId)) members_.push_back(*id);
    write_failure(record, members_, page.writer);
  }

 private:
  Job& job_;
  std::vector<Member> members_;
};

Exit run_convert(const JobOptions& options, const Context& context) {
  Job job(kConvert, options, context.keyring, check_inputs(options.inputs));
  ShardWriter* shard = ShardWriter::wrap(job, context.shard);
  const auto make = [&] { return std::make_unique<Converter>(job); };
  shard != nullptr ? run_record_shard(*shard, make) : run_records(job, job.inputs, make);
  return job.finish();
}

}  // namespace

void add_convert(Command root) {
  auto [command, job] = root.add("convert", "Convert between JSONL and the binary archive",
                                 "gpusign convert signed.jsonl -o signed.gsa.zst", run_convert);
  command.one_input(job, Command::kOptional);
  command.record_output(job);
  command.shard({kConvert});
  command.job(job);
}

}  // namespace gpusign
