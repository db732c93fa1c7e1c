#include "formats/records/archive_parser.h"

#include "formats/json/fields.h"
#include "formats/json/scanner.h"
#include "formats/json/string.h"

namespace gpusign {
namespace {

std::string_view take_bytes(std::string_view& from, size_t count) {
  const std::string_view front = from.substr(0, count);
  from.remove_prefix(front.size());
  return front;
}

// Given that `from` has one.
template <class T>
T take_value(std::string_view& from) {
  return load_unaligned<T>(take_bytes(from, sizeof(T)).data());
}

uint64_t sum_of(std::string_view lengths) {
  uint64_t sum = 0;
  while (!lengths.empty()) sum += take_value<uint32_t>(lengths);
  return sum;
}

bool scan_members(std::string_view text, std::vector<Member>& members) {
  JsonScanner scanner(text, &members);
  return scanner.scan_members() && scanner.line_feeds() == 0;
}

// The field of a column's bytes; kOther if there is none, or they cannot be its value.
Field field_in(archive::Slot slot, std::span<const Field> kinds, std::string_view bytes) {
  const Field field = slot.kind < kinds.size() ? kinds[slot.kind] : Field::kOther;
  // Else the JSONL that it converts to would stand for another message.
  return spelling_of(field) == Spelling::kText && !is_utf8(bytes) ? Field::kOther : field;
}

bool insert_raw(std::vector<Member>& members, archive::Slot slot, std::span<const Field> kinds,
                std::string_view bytes) {
  if (slot.kind == 0) return slot.place == 0 && bytes.empty();
  const Field field = field_in(slot, kinds, bytes);
  if (field == Field::kOther || slot.place > members.size()) return false;
  members.insert(members.begin() + slot.place, {field, true, {}, bytes});
  return true;
}

bool add_column(PlainRecord& record, archive::Slot slot, std::span<const Field> kinds,
                std::string_view bytes) {
  const Field field = field_in(slot, kinds, bytes);
  return field != Field::kOther && record.add_binary(field, bytes);
}

}  // namespace

std::string_view ArchiveParser::Column::front() const {
  return {items.begin(), items.begin() + load_unaligned<uint32_t>(lengths.data())};
}

std::string_view ArchiveParser::Column::take() {
  return take_bytes(items, take_value<uint32_t>(lengths));
}

std::optional<Fault> ArchiveParser::open(const archive::Header& header, std::string_view payload) {
  if (archive::hash(payload) != header.checksum) {
    return Fault{Fault::kMalformed, "a chunk of the archive fails its checksum, so " +
                                        std::to_string(header.records) + " records are lost"};
  }
  const auto misshapen = [] {
    return Fault{Fault::kMalformed, "a chunk of the archive has invalid columns"};
  };
  const size_t records = header.records;
  const size_t entries = header.key_entries;
  if (entries > records ||
      records * archive::kRowBytes + entries * sizeof(uint32_t) > payload.size()) {
    return misshapen();
  }
  for (Column* column : {&texts_, &messages_, &signatures_}) {
    column->lengths = take_bytes(payload, records * sizeof(uint32_t));
  }
  key_indices_ = take_bytes(payload, records * sizeof(uint32_t));
  shapes_ = take_bytes(payload, records * sizeof(archive::Shape));
  Column keys = {take_bytes(payload, entries * sizeof(uint32_t)), {}};
  for (Column* column : {&keys, &texts_, &messages_, &signatures_}) {
    const uint64_t size = sum_of(column->lengths);
    if (size > payload.size()) return misshapen();
    column->items = take_bytes(payload, size);
  }
  if (!payload.empty() || !read_key_entries(keys)) return misshapen();
  position_ = 0;
  return std::nullopt;
}

bool ArchiveParser::read_key_entries(Column keys) {
  key_members_.clear();
  key_ends_.assign(1, 0);
  key_texts_.clear();
  plain_key_ = 0;
  while (!keys.lengths.empty()) {
    const std::string_view entry = key_texts_.emplace_back(keys.take());
    if (entry.size() > archive::kMaxKeyEntryBytes || !scan_members(entry, key_members_)) {
      return false;
    }
    const size_t count = key_members_.size() - key_ends_.back();
    if (count == 0 || count > archive::kMaxKeyEntryMembers) return false;
    key_ends_.push_back(key_members_.size());
  }
  return std::all_of(key_members_.begin(), key_members_.end(),
                     [](const Member& member) { return archive::is_key_field(member.field); });
}

void ArchiveParser::select(uint32_t first, uint32_t count, uint64_t position) {
  position_ = position;
  for (Column* column : {&texts_, &messages_, &signatures_}) {
    take_bytes(column->items, sum_of(take_bytes(column->lengths, first * sizeof(uint32_t))));
  }
  take_bytes(key_indices_, first * sizeof(uint32_t));
  shapes_ = shapes_.substr(first * sizeof(archive::Shape), count * sizeof(archive::Shape));
}

bool ArchiveParser::next(Record& record) {
  if (shapes_.empty()) return false;
  record.members.clear();
  record.fault.reset();
  record.position = position_++;
  const bool assembled = assemble(record.members);
  if (record.members.size() > kMaxRecordFields) {
    record.fault = overfull_record();
  } else if (!assembled) {
    record.fault = Fault{Fault::kMalformed, "the record's columns in the archive are invalid"};
  } else if (!fits_record_limit(record.members)) {
    record.members.clear();
    record.fault = oversized_record();
  }
  return true;
}

bool ArchiveParser::peek_plain(PlainRecord& record) {
  if (shapes_.empty()) return false;
  const std::string_view text = texts_.front();
  const std::string_view message = messages_.front();
  const std::string_view signature = signatures_.front();
  const auto key = load_unaligned<uint32_t>(key_indices_.data());
  const auto shape = load_unaligned<archive::Shape>(shapes_.data());
  if (text.size() + message.size() + signature.size() > PlainRecord::kMaxBytes) return false;

  record.clear();
  record.position = position_;
  if (!text.empty() && record.scan(text) != text.end()) return false;
  if (key != 0 && !(read_plain_key(key) && record.add_all(plain_key_members_))) return false;
  const auto [lower, higher] = std::minmax(shape.message.place, shape.signature.place);
  return lower != higher && higher <= record.member_count() + 1 &&
         add_column(record, shape.message, archive::kMessageKinds, message) &&
         add_column(record, shape.signature, archive::kSignatureKinds, signature);
}

bool ArchiveParser::read_plain_key(uint32_t key) {
  if (key == plain_key_) return true;
  if (key > key_texts_.size()) return false;
  const std::string_view entry = key_texts_[key - 1];
  plain_key_members_.clear();
  plain_key_ = plain_key_members_.scan(entry) == entry.end() ? key : 0;
  return plain_key_ != 0;
}

void ArchiveParser::pass() {
  for (Column* column : {&texts_, &messages_, &signatures_}) column->take();
  key_indices_.remove_prefix(sizeof(uint32_t));
  shapes_.remove_prefix(sizeof(archive::Shape));
  ++position_;
}

bool ArchiveParser::assemble(std::vector<Member>& members) {
  const std::string_view text = texts_.take();
  const std::string_view message = messages_.take();
  const std::string_view signature = signatures_.take();
  const auto key = take_value<uint32_t>(key_indices_);
  const auto shape = take_value<archive::Shape>(shapes_);

  if (!scan_members(text, members) || key >= key_ends_.size()) return false;
  if (key != 0) {
    members.insert(members.end(), key_members_.data() + key_ends_[key - 1],
                   key_members_.data() + key_ends_[key]);
  }
  const auto insert_message = [&] {
    return insert_raw(members, shape.message, archive::kMessageKinds, message);
  };
  const auto insert_signature = [&] {
    return insert_raw(members, shape.signature, archive::kSignatureKinds, signature);
  };
  // The lower place first, so that neither moves afterwards.
  if (shape.message.place < shape.signature.place) return insert_message() && insert_signature();
  const bool both = shape.message.kind != 0 && shape.signature.kind != 0;
  if (both && shape.message.place == shape.signature.place) return false;
  return insert_signature() && insert_message();
}

}  // namespace gpusign
