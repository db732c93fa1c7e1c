// The two files that a keyring holds beside a stateful key: its state and its tree. Their format is
// in gpusign-xmss(5).
#pragma once

#include "cli/keys/key.h"

namespace gpusign {

enum class Companion : uint8_t { kState, kTree };

// A limit that holds the largest key's tree, with room to spare.
inline constexpr size_t kMaxCompanionBytes = size_t{5} << 20;

// A companion's file name. It comes from the fingerprint, so a key has one state under however many
// names, and a new key under an old name has its own.
std::string companion_name(Companion kind, const std::string& fingerprint);
bool is_companion_name(std::string_view file_name);

std::vector<uint8_t> encode_companion(Companion kind, const Key& key, Bytes body);
std::vector<uint8_t> encode_state(const Key& key, uint32_t next_index);

// Read the whole of an open file. They throw UsageError unless it is sound and `key`'s own.
std::vector<uint8_t> read_tree(int fd, const std::string& path, const Key& key);
uint32_t read_next_index(int fd, const std::string& path, const Key& key);

// "PATH PROBLEM; what to do about it".
[[noreturn]] void refuse_companion(Companion kind, const std::string& path, const Key& key,
                                   const std::string& problem);

}  // namespace gpusign
