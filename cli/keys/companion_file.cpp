#include "cli/keys/companion_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "cli/system/descriptor.h"
#include "cli/system/errors.h"
#include "gpu/api/stateful.h"
#include "gpu/base/portable.h"

namespace gpusign {
namespace {

constexpr uint32_t kVersion = 1;
constexpr size_t kVersionAt = 8;
constexpr size_t kFingerprintAt = 12;
constexpr size_t kBodyAt = 44;
constexpr size_t kHashBytes = 32;

std::string_view magic_of(Companion kind) {
  return kind == Companion::kState ? "GPSSTATE" : "GPSKTREE";
}

std::string_view suffix_of(Companion kind) {
  return kind == Companion::kState ? ".state" : ".tree";
}

// A file that is too long is cut short, and then fails its checksum.
std::vector<uint8_t> read_content(int fd, const std::string& path) {
  struct stat status {};
  if (fstat(fd, &status) != 0) throw_system_failure("read", path);
  if (!S_ISREG(status.st_mode)) throw UsageError(path + " is not a regular file");
  std::vector<uint8_t> content(std::min<size_t>(status.st_size, kMaxCompanionBytes));
  const ssize_t count = read_fully(fd, content.data(), content.size(), 0);
  if (count < 0) throw_system_failure("read", path);
  content.resize(count);
  return content;
}

std::vector<uint8_t> read_body(Companion kind, int fd, const std::string& path, const Key& key) {
  const std::vector<uint8_t> content = read_content(fd, path);
  const Bytes bytes = content;
  const bool has_magic = as_text(bytes).starts_with(magic_of(kind));
  const uint32_t version =
      has_magic && bytes.size() >= kFingerprintAt ? load_aligned<uint32_t>(&bytes[kVersionAt]) : 0;
  // Before the checksum, which a later format may not have.
  if (version > kVersion) {
    throw UsageError(path + " has format version " + std::to_string(version) +
                     ", and this gpusign reads only version " + std::to_string(kVersion) +
                     "; use a newer gpusign");
  }
  if (version != kVersion || bytes.size() < kBodyAt + kHashBytes ||
      !std::ranges::equal(sha256(bytes.first(bytes.size() - kHashBytes)), bytes.last(kHashBytes))) {
    refuse_companion(kind, path, key, "is damaged");
  }
  if (to_hex(bytes.subspan(kFingerprintAt, kHashBytes)) != key.fingerprint) {
    refuse_companion(kind, path, key, "belongs to another key");
  }
  return {content.begin() + kBodyAt, content.end() - kHashBytes};
}

}  // namespace

std::string companion_name(Companion kind, const std::string& fingerprint) {
  return fingerprint + std::string(suffix_of(kind));
}

bool is_companion_name(std::string_view file_name) {
  const size_t dot = std::min(file_name.rfind('.'), file_name.size());
  const std::string_view suffix = file_name.substr(dot);
  return is_fingerprint(file_name.substr(0, dot)) &&
         (suffix == suffix_of(Companion::kState) || suffix == suffix_of(Companion::kTree));
}

std::vector<uint8_t> encode_companion(Companion kind, const Key& key, Bytes body) {
  std::vector<uint8_t> content(kBodyAt + body.size() + kHashBytes);
  std::ranges::copy(magic_of(kind), content.begin());
  store_aligned(&content[kVersionAt], kVersion);
  std::ranges::copy(sha256(key.public_key), &content[kFingerprintAt]);
  std::ranges::copy(body, &content[kBodyAt]);
  const size_t checked = kBodyAt + body.size();
  std::ranges::copy(sha256(Bytes(content).first(checked)), &content[checked]);
  return content;
}

std::vector<uint8_t> encode_state(const Key& key, uint32_t next_index) {
  std::array<uint8_t, sizeof next_index> body{};
  store_aligned(body.data(), next_index);
  return encode_companion(Companion::kState, key, body);
}

std::vector<uint8_t> read_tree(int fd, const std::string& path, const Key& key) {
  std::vector<uint8_t> tree = read_body(Companion::kTree, fd, path, key);
  if (!is_tree_of(*key.algorithm, key.public_key, tree)) {
    refuse_companion(Companion::kTree, path, key, "is damaged");
  }
  return tree;
}

uint32_t read_next_index(int fd, const std::string& path, const Key& key) {
  const std::vector<uint8_t> body = read_body(Companion::kState, fd, path, key);
  if (body.size() != sizeof(uint32_t) ||
      load_aligned<uint32_t>(body.data()) > key.algorithm->leaves()) {
    refuse_companion(Companion::kState, path, key, "is damaged");
  }
  return load_aligned<uint32_t>(body.data());
}

void refuse_companion(Companion kind, const std::string& path, const Key& key,
                      const std::string& problem) {
  if (kind == Companion::kState) {
    throw UsageError("key '" + key.name + "' cannot sign: its state, " + path + ", " + problem +
                     ", so an index could be used twice; make a new key, and restore no backup");
  }
  throw UsageError("key '" + key.name + "' cannot sign: its tree, " + path + ", " + problem +
                   "; with no file of that name, 'gpusign keygen " + key.name + " -a " +
                   std::string(key.algorithm->name) + "' computes it again");
}

}  // namespace gpusign
