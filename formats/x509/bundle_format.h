// Recognises what a bundle is written in, by its first bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpusign::x509 {

enum class Format : uint8_t { kPem, kDer, kRecords };

// Text is whatever comes first in it: a PEM block, or a record with a certificate. So a comment in
// a PEM file may be any JSON, and JSONL may begin with bad records. With neither, text that begins
// with a brace is records. Gives nothing if more text could change the answer, unless `is_all`.
std::optional<Format> recognise(std::string_view start, bool is_all);

}  // namespace gpusign::x509
