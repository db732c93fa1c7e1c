// Finds the certificates in JSONL: one object a line, with `cert_b64` or `cert_pem` and perhaps
// `id`.
#pragma once

#include "formats/json/fields.h"
#include "formats/records/jsonl_splitter.h"
#include "formats/x509/bundle_pem.h"

namespace gpusign::x509 {

inline constexpr size_t kMaxLineBytes = size_t{8} << 20;
// Each of a record's verdicts repeats its id, so this keeps the output linear in the input.
inline constexpr size_t kMaxObjectsInRecord = 1024;

// Whether a line is shaped as a record, and has in it what may not stand between PEM blocks.
bool is_plainly_record(std::string_view line);

class RecordScanner {
 public:
  // Goes on to more text, which is whole lines. They count on from `line`.
  void start(std::string_view text, uint64_t line);

  // Reports at least once on every record. A value is appended to `out`, as PemScanner does it.
  bool next(Found& found, Buffer& out);
  // Counts one more report on the last record, and returns how many that makes.
  size_t count_report() { return ++reports_; }
  // Reports no more on the last record.
  void leave_record() { blocks_ = {}; }

  [[nodiscard]] uint64_t line() const { return next_line_; }

 private:
  bool next_record(Found& found, Buffer& out);
  bool read_record(Found& found, Buffer& out);
  const Member* find(std::string_view name);
  std::optional<std::string_view> text_of(std::string_view json);

  std::string_view rest_;
  uint64_t next_line_ = 0;  // Where `rest_` starts.

  uint64_t line_ = 0;  // The line in hand.
  bool is_object_line_ = false;
  JsonlSplitter splitter_;
  Record record_;
  RepeatFinder repeats_;
  std::string_view id_;
  size_t reports_ = 0;
  Buffer unescaped_;
  PemScanner blocks_;  // What is left of a `cert_pem`.
};

}  // namespace gpusign::x509
