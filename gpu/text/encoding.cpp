#include "gpu/text/encoding.h"

#include "gpu/text/blocks.h"
#include "gpu/text/digits.h"
#include "gpu/text/simd.h"

namespace gpusign {
namespace {

// TextBlocks for a processor with no vector set. The last three take nothing.
char* encode_blocks(Bytes& bytes, char* out) {
  for (; bytes.size() >= kBlockCharacters; bytes = bytes.subspan(kBase64BlockBytes)) {
    for (size_t i = 0; i < kBase64BlockBytes / 3; ++i) {
      const int group = bytes[3 * i] << 16 | bytes[3 * i + 1] << 8 | bytes[3 * i + 2];
      for (int j = 0; j < 4; ++j) out[4 * i + j] = static_cast<char>(group >> (18 - 6 * j) & 63);
    }
    out = std::transform(out, out + kBlockCharacters, out, base64_digit);
  }
  return out;
}

uint8_t* decode_blocks(std::string_view& text, uint8_t* out) {
  for (; text.size() >= kBlockCharacters; text.remove_prefix(kBlockCharacters)) {
    uint8_t all = 0;
    for (size_t i = 0; i < kBlockCharacters; ++i) all |= out[i] = base64_value(text[i]);
    if (all >= 128) break;
    for (size_t i = 0; i < kBase64BlockBytes / 3; ++i) {
      const int group =
          out[4 * i] << 18 | out[4 * i + 1] << 12 | out[4 * i + 2] << 6 | out[4 * i + 3];
      for (int j = 0; j < 3; ++j) out[3 * i + j] = static_cast<uint8_t>(group >> (16 - 8 * j));
    }
    out += kBase64BlockBytes;
  }
  return out;
}

constexpr TextBlocks kScalarBlocks = {
    encode_blocks, decode_blocks, [](std::string_view& /*text*/, uint8_t* /*out*/) { return true; },
    [](std::string_view /*text*/) { return size_t{0}; },
    [](std::string_view& /*text*/) { return size_t{0}; }};

// The end of an input, filled out to a whole block, and room for its result. Both are wiped.
struct Tail {
  Tail(Bytes from, uint8_t filler) {
    in.fill(filler);
    std::ranges::copy(from, in.begin());
  }
  ~Tail() { explicit_bzero(this, sizeof *this); }

  std::array<uint8_t, kBlockCharacters> in;
  std::array<uint8_t, kBlockCharacters> out;
};

size_t remove_white_space(std::string_view text, char* out) {
  const char* const first = out;
  while (text.size() >= 16) {
    const auto block = load_unaligned<I8x16>(text.data());
    store_unaligned(out, block);
    const I8x16 blank = (block == ' ') | ((block >= '\t') & (block <= '\r'));
    const size_t kept = any_lane(blank) ? first_lane(blank) : 16;
    out += kept;
    text.remove_prefix(std::min<size_t>(kept + 1, 16));
  }
  return std::remove_copy_if(text.begin(), text.end(), out, is_white_space) - first;
}

}  // namespace

const TextBlocks& text_blocks() {
  static const PerSet<TextBlocks> sets = for_each_vector_set<TextBlocks>(
      [](auto set) { return vector_text_blocks<decltype(set)::value>(); });
  const InstructionSet set = instruction_set_in_use();
  return set == InstructionSet::kScalar ? kScalarBlocks : sets[set];
}

size_t count_line_feeds(std::string_view text) {
  const size_t count = text_blocks().count_line_feeds(text);
  return count + std::ranges::count(text, '\n');
}

char* encode_hex(Bytes bytes, char* out) {
  for (const uint8_t byte : bytes) {
    *out++ = hex_digit(byte >> 4);
    *out++ = hex_digit(byte & 15);
  }
  return out;
}

char* encode_base64(Bytes bytes, char* out) {
  const auto encode = text_blocks().encode_base64;
  for (out = encode(bytes, out); !bytes.empty();) {
    const size_t size = std::min(bytes.size(), kBase64BlockBytes);
    const size_t digits = (4 * size + 2) / 3;
    Tail tail(bytes.first(size), 0);
    Bytes block = tail.in;
    encode(block, reinterpret_cast<char*>(tail.out.data()));
    out = std::fill_n(std::copy_n(tail.out.begin(), digits, out), base64_size(size) - digits, '=');
    bytes = bytes.subspan(size);
  }
  return out;
}

std::string to_hex(Bytes bytes) {
  std::string text(hex_size(bytes.size()), '\0');
  encode_hex(bytes, text.data());
  return text;
}

std::optional<size_t> decode_hex(std::string_view text, uint8_t* out) {
  std::string_view tail = text;
  uint8_t all = text_blocks().decode_hex(tail, out) ? 0 : 255;
  for (size_t i = (text.size() - tail.size()) / 2; i < text.size() / 2; ++i) {
    const uint8_t high = hex_value(text[2 * i]);
    const uint8_t low = hex_value(text[2 * i + 1]);
    all |= high | low;
    out[i] = static_cast<uint8_t>(high << 4 | low);
  }
  if (text.size() % 2 != 0 || all >= 128) return std::nullopt;
  return text.size() / 2;
}

std::optional<size_t> decode_base64(std::string_view text, uint8_t* out) {
  text = without_padding(text);
  if (text.size() % 4 == 1) return std::nullopt;
  const size_t size = text.size() * 3 / 4;
  const auto decode_digits = text_blocks().decode_base64;

  // Any white space displaces digits, and so leaves `done` short.
  std::string_view blocks = text.substr(0, text.size() - text.size() % kBlockCharacters);
  Tail tail(as_bytes(text.substr(blocks.size())), 'A');
  std::string_view last = as_text(tail.in);
  const size_t done = decode_digits(blocks, out) - out;
  decode_digits(last, tail.out.data());
  if (done + size % kBase64BlockBytes != size || !last.empty()) return std::nullopt;
  // The last digit's spare bits must be zero, or a changed digit could go unnoticed.
  if (tail.out[size - done] != 0) return std::nullopt;
  std::copy_n(tail.out.begin(), size - done, out + done);
  return size;
}

bool decode(Coding coding, std::string_view text, uint8_t* out) {
  if (coding == Coding::kHex) return decode_hex(text, out).has_value();
  if (coding == Coding::kBase64) return !text.ends_with('=') && decode_base64(text, out);
  std::ranges::copy(as_bytes(text), out);
  return true;
}

std::optional<size_t> decode_base64_lines(std::string_view text, uint8_t* out) {
  const size_t size = text_blocks().decode_base64(text, out) - out;
  char* digits = reinterpret_cast<char*>(out + size);
  const std::optional<size_t> rest =
      decode_base64({digits, remove_white_space(text, digits)}, out + size);
  return rest ? std::optional(size + *rest) : std::nullopt;
}

}  // namespace gpusign
