#include "formats/x509/bundle_records.h"

#include "formats/asn1/pem.h"
#include "formats/json/string.h"

namespace gpusign::x509 {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

std::string why_no_certificate(const Record& record) {
  const auto has_pem = [](const Member& member) {
    return member.value.find(pem::kBegin) != kNowhere;
  };
  return std::string("the record has no cert_b64 or cert_pem") +
         (std::ranges::any_of(record.members, has_pem)
              ? "; another field has PEM in a JSON string: call it cert_pem, or undo its escapes"
              : "");
}

}  // namespace

bool is_plainly_record(std::string_view line) {
  return JsonlSplitter::opens_with_object(line) &&
         (line.find(R"("cert_b64")") != kNowhere || line.find(R"("cert_pem")") != kNowhere) &&
         pem::find_suspect(line, false);
}

void RecordScanner::start(std::string_view text, uint64_t line) {
  rest_ = text;
  next_line_ = line;
  splitter_ = {};
}

bool RecordScanner::next(Found& found, Buffer& out) {
  if (!blocks_.next(found, out) && !next_record(found, out)) return false;
  found.line = line_;
  found.id = id_;
  return true;
}

// The splitter sees one line at a time, so that a broken record cannot take the next with it.
bool RecordScanner::next_record(Found& found, Buffer& out) {
  id_ = {};
  reports_ = 0;
  while (splitter_.next(record_) != JsonlSplitter::Step::kRecord) {
    splitter_ = {};
    if (rest_.empty()) return false;
    const size_t end = rest_.find('\n');
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end == kNowhere ? rest_.size() : end + 1);
    line_ = next_line_;
    if (end != kNowhere) ++next_line_;
    if (text.size() > kMaxLineBytes) {
      static_assert(kMaxLineBytes == 8 << 20);
      return found.fail(Found::kFaulty,
                        {Fault::kTooLarge, "the line is longer than the limit of 8 MiB"});
    }
    splitter_ = JsonlSplitter(text, JsonlLayout::kLines, true);
    is_object_line_ = JsonlSplitter::opens_with_object(text);
  }
  return read_record(found, out);
}

bool RecordScanner::read_record(Found& found, Buffer& out) {
  const auto refuse = [&](std::string why) { return found.fail(Found::kFaulty, std::move(why)); };
  const auto id = std::ranges::find(record_.members, Field::kId, &Member::field);
  if (id != record_.members.end()) id_ = id->value;
  if (record_.fault && !is_object_line_) {
    return refuse("this is not a record; in JSONL every line is one JSON object");
  }
  if (!record_.fault) repeats_.check(record_);
  if (record_.fault) return found.fail(Found::kFaulty, *record_.fault);

  const Member* const base64 = find("cert_b64");
  const Member* const pem = find("cert_pem");
  if (base64 == nullptr && pem == nullptr) return refuse(why_no_certificate(record_));
  if (base64 != nullptr && pem != nullptr)
    return refuse("the record has both cert_b64 and cert_pem");

  if (pem != nullptr) {
    const std::optional<std::string_view> text = text_of(pem->value);
    if (!text) return refuse("cert_pem is not a string");
    blocks_ = PemScanner(*text, 0, true);
    return blocks_.next(found, out) || refuse("cert_pem holds no certificate");
  }
  const std::optional<std::string_view> text = text_of(base64->value);
  if (!text) return refuse("cert_b64 is not a string");
  const std::optional<size_t> size =
      decode_base64_lines(*text, reinterpret_cast<uint8_t*>(out.room(text->size())));
  if (!size) return refuse("cert_b64 is not base64");
  out.commit(*size);
  return true;
}

// The record's member of this name, unless it is null.
const Member* RecordScanner::find(std::string_view name) {
  for (const Member& member : record_.members) {
    if (member.field == Field::kOther && !member.is_null() && text_of(member.name) == name) {
      return &member;
    }
  }
  return nullptr;
}

// What a JSON string stands for, until the next call. Nothing for another value.
std::optional<std::string_view> RecordScanner::text_of(std::string_view json) {
  if (!json.starts_with('"')) return std::nullopt;
  const std::string_view inside = json.substr(1, json.size() - 2);
  if (inside.find('\\') == kNowhere) return inside;
  char* const text = unescaped_.room(inside.size());
  return std::string_view(text, unescape(inside, text, LoneSurrogate::kKeep).value_or(0));
}

}  // namespace gpusign::x509
