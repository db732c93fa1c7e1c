// Reads a line of a file set. It takes no field that a signature would leave uncovered.
#include <algorithm>

#include "formats/file_set/file_set.h"
#include "formats/json/safe_string.h"
#include "formats/json/scanner.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

class Object : public JsonObject {
 public:
  using JsonObject::JsonObject;

  // Whether it is `yes` rather than `no`.
  bool take_choice(std::string_view name, std::string_view yes, std::string_view no) {
    take_string(name, scratch_);
    if (scratch_ != yes && scratch_ != no) {
      refuse_member(name, "is neither " + std::string(yes) + " nor " + std::string(no));
    }
    return scratch_ == yes;
  }

  Digest take_digest() {
    Digest digest{has(name_of(HashKind::kSha512)) ? HashKind::kSha512 : HashKind::kSha256};
    take_hex(name_of(digest.hash), scratch_);
    if (scratch_.size() != digest.view().size()) {
      refuse_member(name_of(digest.hash), "has the wrong length");
    }
    std::copy(scratch_.begin(), scratch_.end(), digest.bytes.begin());
    return digest;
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

void check_version(Object& object) {
  if (!object.has("v")) {
    refuse_member("v", "is missing, so this is not a list that sign-files wrote");
  }
  const uint64_t version = object.take_number("v");
  if (version == kFileSetVersion) return;
  throw BadObject{"the file set has version " + std::to_string(version) +
                      ", and this gpusign reads version " + std::to_string(kFileSetVersion),
                  version > kFileSetVersion};
}

// `array` is valid JSON, so each scan succeeds and a bracket ends the loop.
std::vector<std::string> parse_roots(std::string_view array) {
  if (!array.starts_with('[')) refuse_member("roots", "is not an array");
  std::vector<std::string> roots;
  std::vector<Member> members;
  for (array.remove_prefix(1);;) {
    array.remove_prefix(array.find_first_not_of(", \t\r\n"));
    if (array.front() == ']') return roots;
    members.clear();
    JsonScanner scanner(array, &members);
    if (array.front() != '{' || !scanner.scan_value()) refuse_member("roots", "must hold objects");
    array.remove_prefix(scanner.position() - array.data());

    Object object(members);
    std::string& root = roots.emplace_back();
    object.take_exact("dir", "dir_hex", root);
    object.expect_no_more();
    if (root == ".") {
      root.clear();
    } else {
      check_path("dir", root);
    }
  }
}

}  // namespace

void parse_file_set_line(std::span<const Member> members, FileSetLine& line) {
  Object object(members);
  check_version(object);
  line.seal.reset();
  if (object.has("seal")) {
    Seal& seal = line.seal.emplace();
    seal.per_file = object.take_choice("seal", "per-file", "seal-only");
    seal.roots = parse_roots(object.take("roots").value);
    seal.count = object.take_number("count");
    seal.entries = object.take_digest();
    object.take_string("alg", line.algorithm);
  } else {
    object.take_exact("path", "path_hex", line.path);
    check_path("path", line.path);
    line.content.is_link = object.take_choice("type", "link", "file");
    line.content.size = object.take_number("size");
    line.content.digest = object.take_digest();
  }

  line.is_signed = object.has("key") || object.has("sig_b64");
  line.key.clear();
  line.signature.clear();
  if (line.seal || object.has("key")) object.take_string("key", line.key);
  if (object.has("sig_b64")) object.take_string("sig_b64", line.signature);
  object.expect_no_more();
}

}  // namespace gpusign
