#include "cli/certs/spool.h"

#include "formats/text/simd.h"

namespace gpusign::certs {
namespace {

constexpr uint64_t kNoLine = UINT64_MAX;

// The three texts follow it. Only the process that wrote it ever reads it.
struct Header {
  uint64_t lines_size = 0;
  uint64_t file_size = 0;
  uint64_t encoded_size = 0;
  uint64_t number = 0;  // 0 if there is no entry.
  uint64_t line = kNoLine;
};

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

void SpoolBlock::add(std::string_view lines, const Entry* entry) {
  Header header{lines.size()};
  if (entry != nullptr) {
    header = {lines.size(), entry->file.size(), entry->encoded.size(), entry->number,
              entry->line.value_or(kNoLine)};
  }
  bytes_.append(bytes_of(header));
  bytes_.append(lines);
  if (entry == nullptr) return;
  bytes_.append(entry->file);
  bytes_.append(as_text(entry->encoded));
}

void SpoolBlock::unpack(std::vector<std::string_view>& lines, std::vector<Entry>& entries) const {
  lines.clear();
  entries.clear();
  std::string_view rest = bytes_.view();
  const auto take = [&rest](size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  };
  while (!rest.empty()) {
    const auto header = load_unaligned<Header>(take(sizeof(Header)).data());
    lines.push_back(take(header.lines_size));
    if (header.number == 0) continue;
    Entry& entry = entries.emplace_back();
    entry.number = header.number;
    if (header.line != kNoLine) entry.line = header.line;
    entry.file = take(header.file_size);
    entry.encoded = as_bytes(take(header.encoded_size));
  }
}

void Spool::write(const SpoolBlock& block) {
  spill_.write(bytes_of(uint64_t{block.bytes_.size()}));
  spill_.write(block.bytes_.view());
}

bool Spool::read(SpoolBlock& block) {
  if (bytes_left() == 0) return false;
  const auto size = load_unaligned<uint64_t>(spill_.read(sizeof(uint64_t)).data());
  block.clear();
  block.bytes_.append(spill_.read(size));
  return true;
}

}  // namespace gpusign::certs
