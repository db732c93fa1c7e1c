// A signed file set, as gpusign-fileset(5) defines it: the bytes that are signed, and the lines.
#pragma once

#include <array>
#include <vector>

#include "formats/json/object.h"
#include "gpu/text/encoding.h"

namespace gpusign {

inline constexpr uint64_t kFileSetVersion = 1;

// Every statement, of any version, begins with these bytes.
inline constexpr std::string_view kStatementPrefix{"\0\0\0\0\0\0\0\17gpusign-fileset", 23};

enum class HashKind : uint8_t { kSha256, kSha512 };

constexpr std::string_view name_of(HashKind hash) {
  return hash == HashKind::kSha256 ? "sha256" : "sha512";
}

struct Digest {
  [[nodiscard]] Bytes view() const { return {bytes.data(), hash == HashKind::kSha256 ? 32U : 64U}; }
  friend bool operator==(const Digest&, const Digest&) = default;

  HashKind hash = HashKind::kSha256;
  std::array<uint8_t, 64> bytes{};  // Zero past the digest's end.
};

// What is signed about a path. A link's content is its target text.
struct Content {
  friend bool operator==(const Content&, const Content&) = default;

  uint64_t size = 0;
  bool is_link = false;
  Digest digest;
};

struct Seal {
  bool per_file = true;            // Whether each entry has a signature of its own.
  std::vector<std::string> roots;  // The directories that were signed whole.
  uint64_t count = 0;
  Digest entries;  // Of their statements, one after another.
};

void append_entry_statement(std::string& out, std::string_view path, const Content& content);
std::string seal_statement(const Seal& seal);
// What a shard signs in a seal's place: `seal` is over its own entries, and `note` is its head.
std::string shard_statement(std::string_view note, const Seal& seal);

struct LineSignature {
  std::string_view key;  // A fingerprint. Empty for an entry with no signature.
  Bytes bytes;
};

void append_entry_line(std::string& out, std::string_view path, const Content& content,
                       const LineSignature& signature);
void append_seal_line(std::string& out, const Seal& seal, std::string_view algorithm,
                      const LineSignature& signature);

// A line that has been read. Nothing in it has been verified.
struct FileSetLine {
  std::optional<Seal> seal;
  std::string algorithm;   // For the seal.
  std::string path;        // For an entry,
  Content content;         // and so is this.
  bool is_signed = false;  // It has a key, a signature or both.
  std::string key;
  std::string signature;
};

// Overwrites `line`, or throws BadObject. `members` have distinct names.
void parse_file_set_line(std::span<const Member> members, FileSetLine& line);

}  // namespace gpusign
