// Reads a line of a file set. It takes no field that a signature would leave uncovered.
#include <algorithm>

#include "formats/file_set/exclusions.h"
#include "formats/file_set/file_set.h"
#include "formats/json/safe_string.h"
#include "formats/json/scanner.h"
#include "formats/text/file_path.h"
#include "formats/x509/time.h"

namespace gpusign {
namespace {

class Object : public JsonObject {
 public:
  using JsonObject::JsonObject;

  // The place of its value among `words`.
  size_t take_choice(std::string_view name, std::span<const std::string_view> words) {
    take_string(name, scratch_);
    const auto found = std::ranges::find(words, scratch_);
    if (found != words.end()) return found - words.begin();
    std::string problem;
    for (const std::string_view word : words) {
      problem.append(problem.empty() ? "is neither " : " nor ").append(word);
    }
    refuse_member(name, problem);
  }

  // From the member that is named after one of the first `hashes`.
  Digest take_digest(size_t hashes) {
    size_t kind = hashes - 1;
    while (kind > 0 && !has(kHashNames[kind])) --kind;
    Digest digest{static_cast<HashKind>(kind)};
    take_hex(name_of(digest.hash), scratch_);
    if (scratch_.size() != digest.view().size()) {
      refuse_member(name_of(digest.hash), "has the wrong length");
    }
    std::copy(scratch_.begin(), scratch_.end(), digest.bytes.begin());
    return digest;
  }

  uint16_t take_mode() {
    take_string("mode", scratch_);
    if (scratch_.size() != 4 || scratch_.find_first_not_of("01234567") != std::string::npos) {
      refuse_member("mode", "is not four octal digits");
    }
    return static_cast<uint16_t>(std::stoi(scratch_, nullptr, 8));
  }

  int64_t take_time(std::string_view name) {
    take_string(name, scratch_);
    const std::optional<x509::Time> time = x509::parse_time(scratch_);
    if (!time || *time < 0 || x509::format_time(*time) != scratch_) {
      refuse_member(name, "is not a time such as 2030-01-31T12:00:00Z");
    }
    return *time;
  }

  // What append_exact_member wrote. The readable form must be true to the exact one.
  void take_exact(std::string_view name, std::string_view hex_name, std::string& out) {
    take_string(name, out);
    if (!has(hex_name)) return;
    std::string claimed;
    append_safe_string(claimed, out);
    take_hex(hex_name, out);
    std::string actual;
    append_safe_string(actual, out);
    if (claimed != actual) refuse_member(name, "disagrees with \"" + std::string(hex_name) + '"');
  }

 private:
  std::string scratch_;
};

void check_path(std::string_view name, std::string_view path) {
  if (!is_canonical_path(path)) {
    refuse_member(name, "is not a plain relative path beneath the root");
  }
}

uint64_t take_version(Object& object) {
  if (!object.has("v")) {
    refuse_member("v", "is missing, so this is not a list that sign-files wrote");
  }
  const uint64_t version = object.take_number("v");
  if (version >= 1 && version <= kFileSetVersion) return version;
  throw BadObject{"the file set has version " + std::to_string(version) +
                      ", and this gpusign reads versions 1 to " + std::to_string(kFileSetVersion),
                  version > kFileSetVersion};
}

// An array of objects that each have one `member`. It is valid JSON, so each scan succeeds and a
// bracket ends the loop.
std::vector<std::string> take_paths(Object& seal, std::string_view name,
                                    const std::string& member) {
  std::string_view array = seal.take(name).value;
  if (!array.starts_with('[')) refuse_member(name, "is not an array");
  std::vector<std::string> paths;
  std::vector<Member> members;
  for (array.remove_prefix(1);;) {
    array.remove_prefix(array.find_first_not_of(", \t\r\n"));
    if (array.front() == ']') return paths;
    members.clear();
    JsonScanner scanner(array, &members);
    if (array.front() != '{' || !scanner.scan_value()) refuse_member(name, "must hold objects");
    array.remove_prefix(scanner.position() - array.data());

    Object object(members);
    object.take_exact(member, member + "_hex", paths.emplace_back());
    object.expect_no_more();
  }
}

Terms take_terms(Object& object) {
  Terms terms;
  if (object.has("exclude")) terms.exclusions = take_paths(object, "exclude", "glob");
  if (terms.exclusions.size() > kMaxExclusions) refuse_member("exclude", "has over 1024 globs");
  for (const std::string& glob : terms.exclusions) {
    if (!fault_of_glob(glob).empty()) refuse_member("glob", fault_of_glob(glob));
  }
  terms.has_modes = object.take_flag("modes");
  terms.follows_links = object.take_flag("follow_links");
  if (object.has("label")) object.take_string("label", terms.label);
  if (terms.label.size() > kMaxLabelBytes || !is_utf8(terms.label)) {
    refuse_member("label", "is not UTF-8 of at most 1024 bytes");
  }
  if (object.has("serial")) terms.serial = object.take_number("serial");
  if (object.has("expires")) terms.expires = object.take_time("expires");
  return terms;
}

Seal take_seal(Object& object, uint64_t version) {
  constexpr auto kModes = std::to_array<std::string_view>({"per-file", "seal-only"});
  Seal seal;
  seal.version = version;
  seal.per_file = object.take_choice("seal", kModes) == 0;
  seal.roots = take_paths(object, "roots", "dir");
  for (std::string& root : seal.roots) root == "." ? root.clear() : check_path("dir", root);
  seal.count = object.take_number("count");
  seal.entries = object.take_digest(2);
  seal.hash = seal.entries.hash;
  if (version == 1) return seal;
  seal.hash = static_cast<HashKind>(object.take_choice("digest", kHashNames));
  if (seal.per_file) object.take_string("entry_key", seal.entry_key);
  seal.terms = take_terms(object);
  return seal;
}

Content take_content(Object& object, uint64_t version) {
  Content content;
  const bool is_first = version == 1;
  content.type = static_cast<FileType>(
      object.take_choice("type", std::span(kTypeNames).first(is_first ? 2 : 3)));
  if (!is_first && content.type != FileType::kLink && object.has("mode")) {
    content.mode = object.take_mode();
  }
  if (content.type == FileType::kDirectory) return content;
  if (is_first || object.has("size")) content.size = object.take_number("size");
  content.digest = object.take_digest(is_first ? 2 : kHashNames.size());
  return content;
}

}  // namespace

void parse_file_set_line(std::span<const Member> members, FileSetLine& line) {
  Object object(members);
  const uint64_t version = take_version(object);
  line.seal.reset();
  if (object.has("seal")) {
    line.seal = take_seal(object, version);
    object.take_string("alg", line.algorithm);
  } else {
    line.entry.version = version;
    object.take_exact("path", "path_hex", line.entry.path);
    check_path("path", line.entry.path);
    line.entry.content = take_content(object, version);
  }

  line.is_signed = object.has("key") || object.has("sig_b64");
  line.key.clear();
  line.signature.clear();
  if (line.seal || object.has("key")) object.take_string("key", line.key);
  if (object.has("sig_b64")) object.take_string("sig_b64", line.signature);
  if (line.seal && version == 1 && line.seal->per_file) line.seal->entry_key = line.key;
  object.expect_no_more();
}

}  // namespace gpusign
