// The inside of a JSON string: UTF-8 and escapes (RFC 8259, section 7).
#pragma once

#include <optional>
#include <string_view>

#include "formats/text/unicode.h"
#include "gpu/text/blocks.h"
#include "gpu/text/encoding.h"

namespace gpusign {

// The first quote, backslash, C0 control, byte outside ASCII or `kAlso`, which may be DEL; else
// `end`.
template <char kAlso = '"'>
inline const char* skip_plain(const char* at, const char* end) {
  for (int step = 1; end - at >= 16; ++step) {
    const auto text = load_unaligned<I8x16>(at);
    const I8x16 special = (text < ' ') | (text == '"') | (text == '\\') | (text == kAlso);
    if (any_lane(special)) return at + first_lane(special);
    at += 16;
    // Names end within the first step, and signatures, keys and messages go on far beyond it.
    if (step == 1) at += text_blocks().count_plain({at, end});
  }
  return std::find_if(at, end,
                      [](int8_t c) { return c < ' ' || c == '"' || c == '\\' || c == kAlso; });
}

// The length of the escape that starts at `at`, which is before `end`; 0 if it is invalid.
size_t escape_length(const char* at, const char* end);

// What to do with the escape of half a surrogate pair, which has no UTF-8. Keeping it serves a name
// that is only compared.
enum class LoneSurrogate : uint8_t { kRefuse, kKeep };

// Undoes the escapes of a string without its quotes. `out` has room for as many bytes. Returns how
// many it wrote.
std::optional<size_t> unescape(std::string_view inside, char* out, LoneSurrogate lone);

// Which characters a JSON string escapes. Stored formats fix both spellings.
enum class Escapes : uint8_t {
  kRequired,  // Those that RFC 8259 requires, in the short form where there is one.
  kTerminal,  // Also all that disturb a terminal. Of the controls, only \n has the short form.
};

// The escape for one UTF-8 character below U+10000.
std::string escape_of(std::string_view character, Escapes escapes);

// Appends a JSON string to a std::string or a Buffer. A byte that is not UTF-8 becomes U+FFFD.
template <Escapes kEscapes = Escapes::kRequired>
void append_json_string(auto& out, std::string_view text) {
  constexpr bool kSafe = kEscapes == Escapes::kTerminal;
  constexpr char kAlso = kSafe ? '\x7f' : '"';
  out.push_back('"');
  while (true) {
    const std::string_view plain(text.begin(), skip_plain<kAlso>(text.begin(), text.end()));
    out.append(plain);
    text.remove_prefix(plain.size());
    if (text.empty()) break;
    const std::string_view character = text.substr(0, utf8_size(text));
    if (character.empty()) {
      out.append("\xef\xbf\xbd");
    } else if (character.size() == 1 || (kSafe && disturbs_terminal(character))) {
      out.append(escape_of(character, kEscapes));
    } else {
      out.append(character);
    }
    text.remove_prefix(std::max<size_t>(character.size(), 1));
  }
  out.push_back('"');
}

}  // namespace gpusign
