// The bytes that a file set's signatures cover.
#include "formats/file_set/file_set.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

void put_number(std::string& out, uint64_t number) {
  std::array<char, 8> bytes;
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(number >> (56 - 8 * i));
  out.append(bytes.data(), bytes.size());
}

void put_optional(std::string& out, std::optional<uint64_t> number) {
  put_number(out, number ? 1 : 0);
  if (number) put_number(out, *number);
}

void put_string(std::string& out, std::string_view bytes) {
  put_number(out, bytes.size());
  out += bytes;
}

void put_opening(std::string& out, uint64_t version, std::string_view purpose) {
  out += kStatementPrefix;
  put_number(out, version);
  put_string(out, purpose);
}

void put_digest(std::string& out, const Digest& digest) {
  put_string(out, name_of(digest.hash));
  put_string(out, as_text(digest.view()));
}

void put_terms(std::string& out, const Terms& terms) {
  put_number(out, terms.exclusions.size());
  for (const std::string& glob : terms.exclusions) put_string(out, glob);
  put_number(out, terms.has_modes ? 1 : 0);
  put_number(out, terms.follows_links ? 1 : 0);
  put_string(out, terms.label);
  put_optional(out, terms.serial);
  put_optional(out, terms.expires);
}

}  // namespace

void append_entry_statement(std::string& out, const Entry& entry) {
  const Content& content = entry.content;
  put_opening(out, entry.version, "entry");
  put_string(out, kTypeNames[static_cast<size_t>(content.type)]);
  put_string(out, entry.path);
  if (entry.version == 1) {
    put_number(out, content.size.value());
  } else {
    put_optional(out, content.size);
    put_optional(out, content.mode);
  }
  if (content.type != FileType::kDirectory) put_digest(out, content.digest);
}

std::string seal_statement(const Seal& seal) {
  std::string out;
  put_opening(out, seal.version, "seal");
  put_string(out, seal.per_file ? "per-file" : "seal-only");
  put_number(out, seal.roots.size());
  for (const std::string& root : seal.roots) put_string(out, shown_path(root));
  put_number(out, seal.count);
  put_digest(out, seal.entries);
  if (seal.version == 1) return out;
  put_string(out, name_of(seal.hash));
  put_string(out, seal.entry_key);
  put_terms(out, seal.terms);
  return out;
}

std::string shard_statement(std::string_view note, const Seal& seal) {
  std::string out;
  put_opening(out, seal.version, "shard");
  put_string(out, note);
  put_string(out, seal_statement(seal));
  return out;
}

}  // namespace gpusign
