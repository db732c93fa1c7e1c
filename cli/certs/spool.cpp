#include "cli/certs/spool.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>

#include "formats/simd.h"
#include "formats/source.h"

namespace gpusign::certs {
namespace {

constexpr size_t kMemoryBytes = size_t{16} << 20;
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
  put(bytes_of(uint64_t{block.bytes_.size()}));
  put(block.bytes_.view());
}

bool Spool::read(SpoolBlock& block) {
  if (bytes_left() == 0) return false;
  block.clear();
  get(sizeof(uint64_t), block.bytes_);
  const auto size = load_unaligned<uint64_t>(block.bytes_.data());
  block.clear();
  get(size, block.bytes_);
  return true;
}

// Each run of bytes lies wholly in memory or wholly in the file.
void Spool::put(std::string_view bytes) {
  written_ += bytes.size();
  if (written_ <= kMemoryBytes) {
    memory_.append(bytes);
    return;
  }
  if (!file_) {
    const char* chosen = secure_getenv("TMPDIR");
    directory_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
    std::string path = directory_ + "/gpusign.XXXXXX";
    file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!file_ || unlink(path.c_str()) != 0) {
      throw_system_failure("make a temporary file in", directory_);
    }
  }
  errno = write_fully(file_.get(), bytes);
  if (errno != 0) throw_system_failure("write a temporary file in", directory_);
}

void Spool::get(size_t size, Buffer& out) {
  try {
    if (read_ < memory_.size()) {
      out.append(memory_.view().substr(read_, size));
    } else {
      FileRange{file_.get(), read_ - memory_.size(), size}.read(out);
    }
  } catch (const InputDamage& damage) {
    throw std::runtime_error("a temporary file in " + directory_ + ": " + damage.fault.detail);
  }
  read_ += size;
}

}  // namespace gpusign::certs
