// Writes the lines of a file set.
#include "formats/file_set/file_set.h"
#include "formats/json/safe_string.h"
#include "formats/text/file_path.h"
#include "formats/x509/time.h"

namespace gpusign {
namespace {

void begin_line(std::string& out, uint64_t version) { out += R"({"v":)" + std::to_string(version); }

std::string& begin_member(std::string& out, std::string_view name) {
  return out.append(",\"").append(name).append("\":");
}

// For a value that needs no escapes.
void add_word(std::string& out, std::string_view name, std::string_view value) {
  begin_member(out, name).append("\"").append(value) += '"';
}

// An array of objects, each with one member.
void add_paths(std::string& out, std::string_view name, std::string_view member,
               std::span<const std::string> paths) {
  begin_member(out, name) += '[';
  for (const std::string& path : paths) {
    out += out.back() == '[' ? "{" : ",{";
    append_exact_member(out, member, shown_path(path));
    out += '}';
  }
  out += ']';
}

void add_terms(std::string& out, const Terms& terms) {
  if (!terms.exclusions.empty()) add_paths(out, "exclude", "glob", terms.exclusions);
  if (terms.has_modes) begin_member(out, "modes") += "true";
  if (terms.follows_links) begin_member(out, "follow_links") += "true";
  if (!terms.label.empty()) append_safe_string(begin_member(out, "label"), terms.label);
  if (terms.serial) begin_member(out, "serial") += std::to_string(*terms.serial);
  if (terms.expires) add_word(out, "expires", x509::format_time(*terms.expires));
}

void end_line(std::string& out, const LineSignature& signature) {
  if (!signature.key.empty()) {
    append_safe_string(begin_member(out, "key"), signature.key);
    out += R"(,"sig_b64":")";
    const size_t start = out.size();
    out.resize(start + base64_size(signature.bytes.size()));
    encode_base64(signature.bytes, &out[start]);
    out += '"';
  }
  out += "}\n";
}

}  // namespace

void append_entry_line(std::string& out, const Entry& entry, const LineSignature& signature) {
  const Content& content = entry.content;
  begin_line(out, entry.version);
  out += ',';
  append_exact_member(out, "path", entry.path);
  add_word(out, "type", kTypeNames[static_cast<size_t>(content.type)]);
  if (content.size) begin_member(out, "size") += std::to_string(*content.size);
  if (content.mode) {
    std::array<char, 8> octal;
    std::snprintf(octal.data(), octal.size(), "%04o", *content.mode);
    add_word(out, "mode", octal.data());
  }
  if (content.type != FileType::kDirectory) {
    add_word(out, name_of(content.digest.hash), to_hex(content.digest.view()));
  }
  end_line(out, signature);
}

void append_seal_line(std::string& out, const Seal& seal, std::string_view algorithm,
                      const LineSignature& signature) {
  begin_line(out, seal.version);
  add_word(out, "seal", seal.per_file ? "per-file" : "seal-only");
  add_paths(out, "roots", "dir", seal.roots);
  begin_member(out, "count") += std::to_string(seal.count);
  add_word(out, name_of(seal.entries.hash), to_hex(seal.entries.view()));
  if (seal.version > 1) {
    add_word(out, "digest", name_of(seal.hash));
    if (seal.per_file) append_safe_string(begin_member(out, "entry_key"), seal.entry_key);
    add_terms(out, seal.terms);
  }
  append_safe_string(begin_member(out, "alg"), algorithm);
  end_line(out, signature);
}

void FileSetLine::append_to(std::string& out) const {
  const LineSignature own = {key, as_bytes(signature)};
  seal ? append_seal_line(out, *seal, algorithm, own) : append_entry_line(out, entry, own);
}

}  // namespace gpusign
