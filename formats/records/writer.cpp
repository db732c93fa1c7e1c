#include "formats/records/writer.h"

#include <stdexcept>

#include "formats/io/zstd_stream.h"
#include "formats/json/fields.h"
#include "formats/json/member_text.h"

namespace gpusign {

BlockWriter::BlockWriter(OutputFormat format) : is_shard_(format.is_shard) {
  if (format.format == Format::kArchive) archive_.emplace(chunks_);
  if (format.compressed) compressor_.emplace();
}

void BlockWriter::begin(uint64_t records_before) {
  lines_.clear();
  chunks_.clear();
  records_ = 0;
  if (archive_) archive_->begin(records_before);
}

void BlockWriter::add(std::span<const Member> members) {
  if (!fits_record_limit(members)) {
    throw std::length_error("cannot write the output: " + oversized_record().detail);
  }
  ++records_;
  if (archive_) archive_->add(members);
  if (archive_ && !is_shard_) return;
  lines_.push_back('{');
  append_members(lines_, members);
  lines_.append("}\n");
}

void BlockWriter::add_text(std::string_view line) {
  if (!is_shard_) return add_line(line, "\n");
  const Member message = message_member(line);
  add({&message, 1});
}

void BlockWriter::add_lines(std::string_view lines) {
  lines_.append(lines);
  if (!lines.empty()) ++records_;
}

Block BlockWriter::finish() {
  if (records_ == 0) return {};
  const uint64_t checksum = archive_ ? archive_->finish() : 0;
  const std::string_view bytes = (archive_ ? chunks_ : lines_).view();
  return {compressor_ ? compressor_->frame(bytes) : bytes, records_, checksum, lines_.view()};
}

std::string Envelope::opening() const {
  if (format_.format == Format::kJsonl) return {};
  const std::string bytes = archive::opening();
  return format_.compressed ? std::string(Compressor().frame(bytes)) : bytes;
}

void Envelope::count(const Block& block) {
  records_ += block.records;
  checksum_ += block.checksum;
}

std::string Envelope::closing() const {
  const bool jsonl = format_.format == Format::kJsonl;
  // With no records there is no block, and a zstd file needs at least one frame.
  if (jsonl && records_ != 0) return {};
  const std::string bytes = jsonl ? std::string() : archive::trailer(records_, checksum_);
  return format_.compressed ? std::string(Compressor().frame(bytes)) : bytes;
}

}  // namespace gpusign
