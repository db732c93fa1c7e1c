// Finds the PEM blocks in text, and whatever looks like the remains of one.
#pragma once

#include "formats/io/buffer.h"
#include "formats/x509/bundle_found.h"

namespace gpusign::x509 {

class PemScanner {
 public:
  PemScanner() = default;
  // Lines count on from `line`. The text `ends_input` if nothing follows it.
  PemScanner(std::string_view text, uint64_t line, bool ends_input)
      : rest_(text), line_(line), ends_input_(ends_input) {}

  // A block's content is appended to `out`, whatever its size and whatever it holds.
  bool next(Found& found, Buffer& out);
  [[nodiscard]] uint64_t line() const { return line_; }

 private:
  bool scan_gap(Found& found);
  bool scan_block(Found& found, Buffer& out);
  void advance(size_t size);

  std::string_view rest_;
  uint64_t line_ = 0;
  bool ends_input_ = false;
};

// Where the first block begins that the scanner will report, or npos.
size_t find_reported_block(std::string_view text);

}  // namespace gpusign::x509
