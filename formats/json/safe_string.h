// JSON for text that someone else chose, such as a file's name. It is safe to show on a terminal.
#pragma once

#include "formats/json/string.h"

namespace gpusign {

// Appends a JSON string to a std::string or a Buffer.
void append_safe_string(auto& out, std::string_view text) {
  append_json_string<Escapes::kTerminal>(out, text);
}

// Appends "NAME":"text". If that loses a byte, ,"NAME_hex":"…" follows with all of them.
void append_exact_member(auto& out, std::string_view name, std::string_view text) {
  append_json_string(out, name);
  out.push_back(':');
  append_safe_string(out, text);
  if (!is_utf8(text)) {
    out.append(",\"" + std::string(name) + "_hex\":\"" + to_hex(as_bytes(text)) + '"');
  }
}

}  // namespace gpusign
