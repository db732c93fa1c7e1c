#include "formats/records/writer.h"

#include <stdexcept>

#include "formats/io/zstd_stream.h"
#include "formats/json/fields.h"
#include "formats/json/member_text.h"
#include "formats/records/archive_builder.h"

namespace gpusign {

struct BlockWriter::State {
  Buffer lines;
  Buffer chunks;
  bool keeps_lines = false;
  uint64_t records = 0;
  std::optional<ArchiveBuilder> archive;
  std::optional<Compressor> compressor;
};

BlockWriter::BlockWriter(OutputFormat format) : state_(std::make_unique<State>()) {
  if (format.format == Format::kArchive) state_->archive.emplace(state_->chunks);
  state_->keeps_lines = format.keeps_lines;
  if (format.compressed) state_->compressor.emplace();
}

BlockWriter::~BlockWriter() = default;

void BlockWriter::begin(uint64_t records_before) {
  State& state = *state_;
  state.lines.clear();
  state.chunks.clear();
  state.records = 0;
  if (state.archive) state.archive->begin(records_before);
}

void BlockWriter::add(std::span<const Member> members) {
  if (!fits_record_limit(members)) {
    throw std::length_error("cannot write the output: " + oversized_record().detail);
  }
  State& state = *state_;
  ++state.records;
  if (state.archive) {
    state.archive->add(members);
    if (!state.keeps_lines) return;
  }
  state.lines.push_back('{');
  append_members(state.lines, members);
  state.lines.append("}\n");
}

Block BlockWriter::finish() {
  State& state = *state_;
  if (state.records == 0) return {};
  const uint64_t checksum = state.archive ? state.archive->finish() : 0;
  const std::string_view bytes = (state.archive ? state.chunks : state.lines).view();
  return {state.compressor ? state.compressor->frame(bytes) : bytes, state.records, checksum,
          state.lines.view()};
}

std::string Framer::opening() const {
  if (format_.format == Format::kJsonl) return {};
  const std::string bytes = archive::opening();
  return format_.compressed ? std::string(Compressor().frame(bytes)) : bytes;
}

void Framer::count(const Block& block) {
  records_ += block.records;
  checksum_ += block.checksum;
}

std::string Framer::closing() const {
  const bool jsonl = format_.format == Format::kJsonl;
  // With no records there is no block, and a zstd file needs at least one frame.
  if (jsonl && records_ != 0) return {};
  const std::string bytes = jsonl ? std::string() : archive::trailer(records_, checksum_);
  return format_.compressed ? std::string(Compressor().frame(bytes)) : bytes;
}

}  // namespace gpusign
