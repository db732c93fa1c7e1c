// The kernel that decodes a wave's messages and signatures from the input's own text. It serves
// only verification, whose data is public, so it may look digits up in a table.
#pragma once

#include "gpu/kernel/kernel.h"
#include "gpu/kernel/text_wave.h"
#include "gpu/text/digits.h"

namespace gpusign {

constexpr std::array<uint8_t, 256> tabulate_digits(uint8_t (*value_of)(uint8_t)) {
  std::array<uint8_t, 256> values{};
  for (size_t c = 0; c < values.size(); ++c) values[c] = value_of(static_cast<uint8_t>(c));
  return values;
}
GPUSIGN_TABLE(hex_values, tabulate_digits(hex_value))
GPUSIGN_TABLE(base64_values, tabulate_digits(base64_value))

// A warp for each task, in which each lane makes one word of the result at a time.
struct DecodeText {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;
  using Shared = NoShared;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const TextWave& wave, uint32_t index,
                             Shared& /*shared*/) {
    bool sound = true;
    for (const TextPart part : wave.tasks[index]) {
      const uint8_t* text = wave.text + part.offset;
      uint8_t* out = wave.out + part.out;
      switch (part.coding) {
        case Coding::kNone: break;
        case Coding::kBytes: decode<Coding::kBytes>(team, text, part.size, out); break;
        case Coding::kHex:
          sound &= decode<Coding::kHex>(team, text, part.size, out) && part.size % 2 == 0;
          break;
        case Coding::kBase64:
          sound &= decode<Coding::kBase64>(team, text, part.size, out) &&
                   ends_on_a_byte(text, part.size);
          break;
      }
    }
    const bool all_sound = team.ballot(!sound) == 0;
    if (team.lane() == 0) wave.well_formed[index] = all_sound;
  }

  // False if this lane met a character that is no digit.
  template <Coding kCoding, class Team>
  GPUSIGN_HD static bool decode(const Team& team, const uint8_t* text, uint32_t characters,
                                uint8_t* out) {
    const uint32_t size = decoded_size(kCoding, characters);
    uint32_t digits = 0;  // All of them ORed together.
    for (uint32_t first = 8 * team.lane(); first < size; first += 8 * Team::kSize) {
      uint64_t word = 0;
      GPUSIGN_UNROLL(8)
      for (uint32_t i = 0; i < 8; ++i) {
        if (first + i < size) word |= uint64_t{byte_at<kCoding>(text, first + i, digits)} << 8 * i;
      }
      store_aligned(out + first, word);
    }
    return digits < 128;
  }

  template <Coding kCoding>
  GPUSIGN_HD static uint8_t byte_at(const uint8_t* text, uint32_t place, uint32_t& digits) {
    if constexpr (kCoding == Coding::kBytes) {
      return text[place];
    } else {
      // In both codings a byte's bits lie in two neighbouring digits.
      constexpr uint32_t kBits = kCoding == Coding::kHex ? 4 : 6;
      const auto& values = kCoding == Coding::kHex ? hex_values() : base64_values();
      const uint32_t high = values[text[8 * place / kBits]];
      const uint32_t low = values[text[8 * place / kBits + 1]];
      digits |= high | low;
      return static_cast<uint8_t>((high << kBits | low) >> (2 * kBits - 8 - 8 * place % kBits));
    }
  }

  // RFC 4648, section 3.5: the spare bits of the last digit are zero.
  GPUSIGN_HD static bool ends_on_a_byte(const uint8_t* text, uint32_t characters) {
    const uint32_t spare = 6 * characters % 8;
    return spare == 0 ||
           (spare < 6 && (base64_values()[text[characters - 1]] & ((1U << spare) - 1)) == 0);
  }
};

}  // namespace gpusign
