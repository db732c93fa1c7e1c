// Reads a line of a file set. It takes no field that a signature would leave uncovered.
#include <algorithm>
#include <charconv>

#include "formats/file_path.h"
#include "formats/file_set.h"
#include "formats/json_scanner.h"
#include "formats/safe_json.h"

namespace gpusign {
namespace {

[[noreturn]] void refuse(std::string_view name, std::string_view problem) {
  throw BadFileSetLine{'"' + std::string(name) + "\" " + std::string(problem)};
}

// The members of one object. Each is taken at most once.
class Object {
 public:
  explicit Object(std::span<const Member> members) : members_(members) {}

  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }

  const Member& take(std::string_view name) {
    const Member* member = find(name);
    if (member == nullptr) refuse(name, "is missing");
    ++taken_;
    return *member;
  }

  void take_string(std::string_view name, std::string& out) {
    const Member& member = take(name);
    out.resize(member.value.size());
    const std::optional<size_t> size = decode_value(member, reinterpret_cast<uint8_t*>(out.data()));
    if (!size) refuse(name, member.field == Field::kSigB64 ? "is not base64" : "is not a string");
    out.resize(*size);
  }

  void take_hex(std::string_view name, std::string& out) {
    take_string(name, out);
    const std::optional<size_t> size = decode_hex(out, reinterpret_cast<uint8_t*>(out.data()));
    if (!size) refuse(name, "is not hex");
    out.resize(*size);
  }

  uint64_t take_number(std::string_view name) {
    const std::string_view text = take(name).value;
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc() || end != text.end()) refuse(name, "is not a whole number below 2^64");
    return number;
  }

  // Whether it is `yes` rather than `no`.
  bool take_choice(std::string_view name, std::string_view yes, std::string_view no) {
    take_string(name, scratch_);
    if (scratch_ != yes && scratch_ != no) {
      refuse(name, "is neither " + std::string(yes) + " nor " + std::string(no));
    }
    return scratch_ == yes;
  }

  Digest take_digest() {
    Digest digest{has(name_of(HashKind::kSha512)) ? HashKind::kSha512 : HashKind::kSha256};
    take_hex(name_of(digest.hash), scratch_);
    if (scratch_.size() != digest.view().size())
      refuse(name_of(digest.hash), "has the wrong length");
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
    if (claimed != actual) refuse(name, "disagrees with \"" + std::string(hex_name) + '"');
  }

  void expect_no_more() const {
    if (taken_ != members_.size())
      throw BadFileSetLine{"it has a field that does not belong there"};
  }

 private:
  [[nodiscard]] const Member* find(std::string_view name) const {
    for (const Member& member : members_) {
      const std::string_view own = member.field != Field::kOther
                                       ? name_of(member.field)
                                       : member.name.substr(1, member.name.size() - 2);
      if (own == name) return &member;
    }
    return nullptr;
  }

  std::span<const Member> members_;
  size_t taken_ = 0;
  std::string scratch_;
};

void check_path(std::string_view name, std::string_view path) {
  if (!is_canonical_path(path)) refuse(name, "is not a plain relative path beneath the root");
}

void check_version(Object& object) {
  if (!object.has("v")) refuse("v", "is missing, so this is not a list that sign-files wrote");
  const uint64_t version = object.take_number("v");
  if (version == kFileSetVersion) return;
  throw BadFileSetLine{"the file set has version " + std::to_string(version) +
                           ", and this gpusign reads version " + std::to_string(kFileSetVersion),
                       version > kFileSetVersion};
}

// `array` is valid JSON, so each scan succeeds and a bracket ends the loop.
std::vector<std::string> parse_roots(std::string_view array) {
  if (!array.starts_with('[')) refuse("roots", "is not an array");
  std::vector<std::string> roots;
  std::vector<Member> members;
  for (array.remove_prefix(1);;) {
    array.remove_prefix(array.find_first_not_of(", \t\r\n"));
    if (array.front() == ']') return roots;
    members.clear();
    JsonScanner scanner(array, &members);
    if (array.front() != '{' || !scanner.scan_value()) refuse("roots", "must hold objects");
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
