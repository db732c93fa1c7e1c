// A signed file set, as gpusign-fileset(5) defines it: the bytes that are signed, and the lines.
#pragma once

#include <array>
#include <vector>

#include "formats/json/object.h"
#include "gpu/text/encoding.h"

namespace gpusign {

// The newest. A list has version 1 unless it needs more.
inline constexpr uint64_t kFileSetVersion = 2;

// Every statement, of any version, begins with these bytes.
inline constexpr std::string_view kStatementPrefix{"\0\0\0\0\0\0\0\17gpusign-fileset", 23};

// The last two are fs-verity's file digests, and need version 2.
enum class HashKind : uint8_t { kSha256, kSha512, kVeritySha256, kVeritySha512 };
inline constexpr auto kHashNames =
    std::to_array<std::string_view>({"sha256", "sha512", "fsverity-sha256", "fsverity-sha512"});

constexpr std::string_view name_of(HashKind hash) { return kHashNames[static_cast<size_t>(hash)]; }
constexpr bool is_verity(HashKind hash) { return hash >= HashKind::kVeritySha256; }
constexpr size_t size_of(HashKind hash) { return name_of(hash).ends_with("256") ? 32 : 64; }

struct Digest {
  [[nodiscard]] Bytes view() const { return {bytes.data(), size_of(hash)}; }
  friend bool operator==(const Digest&, const Digest&) = default;

  HashKind hash = HashKind::kSha256;
  std::array<uint8_t, 64> bytes{};  // Zero past the digest's end.
};

enum class FileType : uint8_t { kFile, kLink, kDirectory };
inline constexpr auto kTypeNames = std::to_array<std::string_view>({"file", "link", "dir"});

// What is signed about a path. A link's content is its target text, and a directory has none.
struct Content {
  // Whether `found` has all that is stated here.
  [[nodiscard]] bool describes(const Content& found) const {
    return type == found.type && (!size || size == found.size) && (!mode || mode == found.mode) &&
           digest == found.digest;
  }

  FileType type = FileType::kFile;
  std::optional<uint64_t> size;  // Version 1 always has it,
  std::optional<uint16_t> mode;  // and never this.
  Digest digest;
};

// What a seal of version 2 says beside its entries.
struct Terms {
  friend bool operator==(const Terms&, const Terms&) = default;

  std::vector<std::string> exclusions;  // See exclusions.h.
  bool has_modes = false;
  bool follows_links = false;
  std::string label;  // Empty for none.
  std::optional<uint64_t> serial;
  std::optional<int64_t> expires;  // In seconds since 1970.
};

inline constexpr size_t kMaxLabelBytes = 1024;
inline constexpr size_t kMaxSeals = 64;

struct Seal {
  // Whether both seals state the same of one list, though perhaps in different versions.
  [[nodiscard]] bool agrees_with(const Seal& other) const {
    return entry_key == other.entry_key && per_file == other.per_file && roots == other.roots &&
           count == other.count && hash == other.hash && terms == other.terms;
  }

  uint64_t version = 1;
  bool per_file = true;            // Whether each entry has a signature of its own,
  std::string entry_key;           // and then the fingerprint of its key.
  std::vector<std::string> roots;  // The directories that were signed whole.
  uint64_t count = 0;
  HashKind hash{};  // Of the files.
  Digest entries;   // Of their statements, one after another.
  Terms terms;
};

// The hash of a list's statements, given its entries' version and its files' digest.
constexpr HashKind list_hash(uint64_t version, HashKind of_files) {
  return version == 1 ? of_files : HashKind::kSha512;
}

struct Entry {
  uint64_t version = 1;
  std::string path;
  Content content;
};

void append_entry_statement(std::string& out, const Entry& entry);
std::string seal_statement(const Seal& seal);
// What a shard signs in a seal's place: `seal` is over its own entries, and `note` is its head.
std::string shard_statement(std::string_view note, const Seal& seal);

struct LineSignature {
  std::string_view key;  // A fingerprint. Empty for an entry with no signature.
  Bytes bytes;
};

void append_entry_line(std::string& out, const Entry& entry, const LineSignature& signature);
void append_seal_line(std::string& out, const Seal& seal, std::string_view algorithm,
                      const LineSignature& signature);

// A line that has been read. Nothing in it has been verified.
struct FileSetLine {
  void append_to(std::string& out) const;

  std::optional<Seal> seal;
  std::string algorithm;   // For a seal.
  Entry entry;             // Otherwise.
  bool is_signed = false;  // It has a key, a signature or both.
  std::string key;
  std::string signature;
};

// Overwrites `line`, or throws BadObject. `members` have distinct names.
void parse_file_set_line(std::span<const Member> members, FileSetLine& line);

}  // namespace gpusign
