// gpusign convert: writes the same records in another format.
#include <algorithm>

#include "cli/job/options.h"
#include "cli/records/failed_record.h"
#include "cli/records/fields.h"
#include "cli/records/record_job.h"

namespace gpusign {
namespace {

// An archive's chunks are the batches of whoever reads it, so one that is yet to be signed leaves
// room in them for signatures. Its reader divides them further if that proves too little.
constexpr size_t kRoomForSignature = 1024;

class Converter : public Handler {
 public:
  explicit Converter(Job& job) : job_(job) {}

  // So a shard that has been converted still merges.
  [[nodiscard]] bool takes_bare_notes() const override { return true; }

  size_t prepare(Entry& entry, Batch& /*batch*/) override {
    if (!check_size(entry.members, entry)) return 0;
    const bool is_signed = find_member(entry.members, Field::kSigB64) != nullptr ||
                           find_member(entry.members, Field::kSigHex) != nullptr;
    return is_signed ? 0 : kRoomForSignature;
  }

  void render(const Entry& entry, const Batch& /*batch*/, BlockWriter& writer) override {
    if (entry.ok()) {
      if (std::any_of(entry.members.begin(), entry.members.end(), holds_secret_key)) {
        job_.keep_private();
      }
      writer.add(entry.members);
      return;
    }
    // With any more of its members, a damaged record might come out as one that verifies.
    members_.clear();
    if (const Member* id = find_member(entry.members, Field::kId)) members_.push_back(*id);
    write_failure(entry, members_, writer);
  }

 private:
  Job& job_;
  std::vector<Member> members_;
};

}  // namespace

Exit run_convert(const JobOptions& options) {
  Job job({"convert", "converted"}, options, output_format_of(options));
  job.run([&] { return std::make_unique<Converter>(job); });
  return job.finish();
}

}  // namespace gpusign
