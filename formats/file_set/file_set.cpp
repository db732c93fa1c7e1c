#include "formats/file_set/file_set.h"

#include "formats/json/safe_string.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

std::string_view type_of(const Content& content) { return content.is_link ? "link" : "file"; }
std::string_view mode_of(const Seal& seal) { return seal.per_file ? "per-file" : "seal-only"; }

void put_number(std::string& out, uint64_t number) {
  std::array<char, 8> bytes;
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(number >> (56 - 8 * i));
  out.append(bytes.data(), bytes.size());
}

void put_string(std::string& out, std::string_view bytes) {
  put_number(out, bytes.size());
  out += bytes;
}

void put_opening(std::string& out, std::string_view purpose) {
  out += kStatementPrefix;
  put_number(out, kFileSetVersion);
  put_string(out, purpose);
}

void put_digest(std::string& out, const Digest& digest) {
  put_string(out, name_of(digest.hash));
  put_string(out, as_text(digest.view()));
}

void begin_line(std::string& out) { out += R"({"v":)" + std::to_string(kFileSetVersion); }

// For a value that needs no escapes.
void add_member(std::string& out, std::string_view name, std::string_view value) {
  out.append(",\"").append(name).append("\":\"").append(value) += '"';
}

void end_line(std::string& out, const LineSignature& signature) {
  if (!signature.key.empty()) {
    add_member(out, "key", signature.key);
    out += R"(,"sig_b64":")";
    const size_t start = out.size();
    out.resize(start + base64_size(signature.bytes.size()));
    encode_base64(signature.bytes, &out[start]);
    out += '"';
  }
  out += "}\n";
}

}  // namespace

void append_entry_statement(std::string& out, std::string_view path, const Content& content) {
  put_opening(out, "entry");
  put_string(out, type_of(content));
  put_string(out, path);
  put_number(out, content.size);
  put_digest(out, content.digest);
}

std::string seal_statement(const Seal& seal) {
  std::string out;
  put_opening(out, "seal");
  put_string(out, mode_of(seal));
  put_number(out, seal.roots.size());
  for (const std::string& root : seal.roots) put_string(out, shown_path(root));
  put_number(out, seal.count);
  put_digest(out, seal.entries);
  return out;
}

std::string shard_statement(std::string_view note, const Seal& seal) {
  std::string out;
  put_opening(out, "shard");
  put_string(out, note);
  put_string(out, seal_statement(seal));
  return out;
}

void append_entry_line(std::string& out, std::string_view path, const Content& content,
                       const LineSignature& signature) {
  begin_line(out);
  out += ',';
  append_exact_member(out, "path", path);
  add_member(out, "type", type_of(content));
  out.append(R"(,"size":)").append(std::to_string(content.size));
  add_member(out, name_of(content.digest.hash), to_hex(content.digest.view()));
  end_line(out, signature);
}

void append_seal_line(std::string& out, const Seal& seal, std::string_view algorithm,
                      const LineSignature& signature) {
  begin_line(out);
  add_member(out, "seal", mode_of(seal));
  out += R"(,"roots":[)";
  for (const std::string& root : seal.roots) {
    out += out.back() == '[' ? "{" : ",{";
    append_exact_member(out, "dir", shown_path(root));
    out += '}';
  }
  out.append(R"(],"count":)").append(std::to_string(seal.count));
  add_member(out, name_of(seal.entries.hash), to_hex(seal.entries.view()));
  add_member(out, "alg", algorithm);
  end_line(out, signature);
}

}  // namespace gpusign
