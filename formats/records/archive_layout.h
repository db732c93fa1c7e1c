// The bytes of an archive, version 1, as gpusign-archive(5) describes them. They are permanent.
#pragma once

#include <array>
#include <type_traits>

#include "formats/json/record.h"
#include "gpu/text/simd.h"

namespace gpusign::archive {

inline constexpr std::string_view kMagic = "\x89GSA\r\n\x1a\n";
inline constexpr uint32_t kVersion = 1;

inline constexpr uint32_t kMaxChunkRecords = 16384;
// The largest record, and its columns.
inline constexpr size_t kMaxPayloadBytes = kMaxRecordBytes + 1024;
// Every record of a chunk may share one key entry, so this bounds how far a chunk can expand.
inline constexpr size_t kMaxKeyEntryBytes = 8192;
inline constexpr size_t kMaxKeyEntryMembers = 4;

struct Opening {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t reserved;
};

inline constexpr uint32_t kChunkTag = 0x4b4e4843;    // "CHNK"
inline constexpr uint32_t kTrailerTag = 0x454e4f44;  // "DONE"

// Heads a chunk, or is the trailer.
struct Header {
  uint32_t tag = 0;
  uint32_t records = 0;
  uint32_t key_entries = 0;
  uint32_t payload_bytes = 0;
  uint64_t records_before = 0;
  // The payload's checksum. In the trailer, the sum of every chunk's `check`: blocks that were
  // rendered apart can add theirs up, and each `check` covers its chunk's place.
  uint64_t checksum = 0;
  uint64_t check = 0;  // Of the fields above.
};

// Which member of a record is in a binary column, and its index among the record's members.
struct Slot {
  uint8_t kind = 0;  // 0 for none, else an index into kMessageKinds or kSignatureKinds.
  uint8_t place = 0;
};
struct Shape {
  Slot message;
  Slot signature;
};

inline constexpr std::array kMessageKinds = {Field::kOther, Field::kMsg, Field::kMsgHex,
                                             Field::kMsgB64, Field::kFile};
inline constexpr std::array kSignatureKinds = {Field::kOther, Field::kSigB64, Field::kSigHex};

// Three lengths, a key index and a shape.
inline constexpr size_t kRowBytes = 4 * sizeof(uint32_t) + sizeof(Shape);

static_assert(sizeof(Opening) == 16 && sizeof(Header) == 40 && kRowBytes == 20);

constexpr bool is_key_field(Field field) {
  return field == Field::kKey || field == Field::kAlg || field == Field::kPkHex ||
         field == Field::kPkB64;
}

// simd.h asserts that the host is little-endian, as the format is.
template <class T>
std::string_view bytes_of(const T& value) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

uint64_t hash(std::string_view bytes, uint64_t seed = 0);
uint64_t check_of(const Header& header);

std::string opening();
std::string trailer(uint64_t records, uint64_t checksum);

}  // namespace gpusign::archive
