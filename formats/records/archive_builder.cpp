#include "formats/records/archive_builder.h"

#include "formats/json/fields.h"
#include "formats/json/member_text.h"
#include "formats/json/string.h"
#include "gpu/text/encoding.h"

namespace gpusign {
namespace {

using archive::bytes_of;

// A chunk ends before a record that could take it past this, so a large record is alone in one.
constexpr size_t kUsualPayloadBytes = size_t{16} << 20;
constexpr size_t kKeyTableSlots = 2 * archive::kMaxChunkRecords;

// A column keeps no name, so it takes only a member whose name has no escape.
uint8_t kind_of(const Member& member, std::span<const Field> kinds) {
  const auto found = std::find(kinds.begin() + 1, kinds.end(), member.field);
  if (found == kinds.end()) return 0;
  if (!member.name.empty() && member.name.size() != name_of(member.field).size() + 2) return 0;
  return static_cast<uint8_t>(found - kinds.begin());
}

size_t stored_size_bound(std::span<const Member> members) {
  size_t bound = archive::kRowBytes + sizeof(uint32_t);
  for (const Member& member : members) {
    bound += member.name.size() + (member.decoded ? 6 : 1) * member.value.size() + 13;
  }
  return bound;
}

}  // namespace

void ArchiveBuilder::Column::close_item() {
  lengths.append(bytes_of(static_cast<uint32_t>(items.size() - closed)));
  closed = items.size();
}

void ArchiveBuilder::Column::clear() {
  lengths.clear();
  items.clear();
  closed = 0;
}

ArchiveBuilder::ArchiveBuilder(Buffer& out) : out_(out) { clear_columns(); }

void ArchiveBuilder::begin(uint64_t records_before) {
  if (records_ != 0) clear_columns();
  records_before_ = records_before;
  checksum_ = 0;
}

void ArchiveBuilder::add(std::span<const Member> members) {
  if (records_ == archive::kMaxChunkRecords ||
      payload_size() + stored_size_bound(members) > kUsualPayloadBytes) {
    flush();
  }
  archive::Shape shape;
  rest_.clear();
  for (size_t place = 0; place < members.size(); ++place) {
    const Member& member = members[place];
    const auto fills = [&](archive::Slot& slot, std::span<const Field> kinds, Column& column) {
      const uint8_t kind = slot.kind == 0 && place <= UINT8_MAX ? kind_of(member, kinds) : 0;
      if (kind == 0 || !store_raw(member, column.items)) return false;
      slot = {kind, static_cast<uint8_t>(place)};
      return true;
    };
    if (!fills(shape.message, archive::kMessageKinds, messages_) &&
        !fills(shape.signature, archive::kSignatureKinds, signatures_)) {
      rest_.push_back(member);
    }
  }
  key_indices_.append(bytes_of(take_key_entry()));
  shapes_.append(bytes_of(shape));
  append_members(texts_.items, rest_);
  for (Column* column : {&texts_, &messages_, &signatures_}) column->close_item();
  ++records_;
}

// Appends the member's bytes, if spelling them again would give exactly the member.
bool ArchiveBuilder::store_raw(const Member& member, Buffer& items) {
  if (member.decoded) {
    if (spelling_of(member.field) == Spelling::kText && !is_utf8(member.value)) return false;
    items.append(member.value);
    return true;
  }
  char* raw = items.room(member.value.size());
  const std::optional<size_t> size = decode_value(member, reinterpret_cast<uint8_t*>(raw));
  if (!size) return false;
  scratch_.clear();
  append_value(scratch_, {member.field, true, {}, {raw, *size}});
  if (scratch_.view() != member.value) return false;
  items.commit(*size);
  return true;
}

// Moves the key members at the end of rest_ into the table. Returns their index, or 0 for none.
uint32_t ArchiveBuilder::take_key_entry() {
  size_t count = 0;
  while (count < std::min(rest_.size(), archive::kMaxKeyEntryMembers) &&
         archive::is_key_field(rest_[rest_.size() - 1 - count].field)) {
    ++count;
  }
  scratch_.clear();
  append_members(scratch_, std::span(rest_).last(count));
  if (count == 0 || scratch_.size() > archive::kMaxKeyEntryBytes) return 0;
  rest_.resize(rest_.size() - count);
  if (last_key_ == 0 || key_entry(last_key_) != scratch_.view()) {
    last_key_ = intern(scratch_.view());
  }
  return last_key_;
}

uint32_t ArchiveBuilder::intern(std::string_view entry) {
  // The seed differs from run to run, so no input can crowd one slot. The output does not show it.
  size_t slot = archive::hash(entry, reinterpret_cast<uintptr_t>(this)) % kKeyTableSlots;
  for (; key_table_[slot] != 0; slot = (slot + 1) % kKeyTableSlots) {
    if (key_entry(key_table_[slot]) == entry) return key_table_[slot];
  }
  keys_.items.append(entry);
  keys_.close_item();
  key_table_[slot] = static_cast<uint16_t>(key_ends_.size());
  key_ends_.push_back(keys_.items.size());
  return key_table_[slot];
}

std::string_view ArchiveBuilder::key_entry(uint32_t index) const {
  return keys_.items.view().substr(key_ends_[index - 1], key_ends_[index] - key_ends_[index - 1]);
}

std::array<std::string_view, 10> ArchiveBuilder::payload_parts() const {
  return {texts_.lengths.view(),   messages_.lengths.view(), signatures_.lengths.view(),
          key_indices_.view(),     shapes_.view(),           keys_.lengths.view(),
          keys_.items.view(),      texts_.items.view(),      messages_.items.view(),
          signatures_.items.view()};
}

size_t ArchiveBuilder::payload_size() const {
  size_t size = 0;
  for (const std::string_view part : payload_parts()) size += part.size();
  return size;
}

void ArchiveBuilder::flush() {
  if (records_ == 0) return;
  archive::Header header = {.tag = archive::kChunkTag,
                            .records = records_,
                            .key_entries = static_cast<uint32_t>(key_ends_.size() - 1),
                            .payload_bytes = static_cast<uint32_t>(payload_size()),
                            .records_before = records_before_};
  char* start = out_.room(sizeof header + header.payload_bytes);
  out_.commit(sizeof header);
  for (const std::string_view part : payload_parts()) out_.append(part);
  header.checksum = archive::hash({start + sizeof header, header.payload_bytes});
  header.check = archive::check_of(header);
  store_unaligned(start, header);

  checksum_ += header.check;
  records_before_ += records_;
  clear_columns();
}

void ArchiveBuilder::clear_columns() {
  for (Column* column : {&keys_, &texts_, &messages_, &signatures_}) column->clear();
  key_indices_.clear();
  shapes_.clear();
  key_ends_.assign(1, 0);
  key_table_.assign(kKeyTableSlots, 0);
  last_key_ = records_ = 0;
}

uint64_t ArchiveBuilder::finish() {
  flush();
  return checksum_;
}

}  // namespace gpusign
