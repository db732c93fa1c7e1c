#include "formats/io/compression.h"

#include <array>

#include "formats/io/zstd_stream.h"

namespace gpusign {
namespace {

struct Foreign {
  std::string_view magic;
  std::string_view name;
  std::string_view remedy;
};

// Magic numbers. bzip2's includes its default level and first block, since a list of names could
// begin "BZh".
constexpr auto kForeign = std::to_array<Foreign>({
    {"\x1f\x8b\x08", "gzip", "gzip -dc"},
    {"\3757zXZ", "xz", "xz -dc"},
    {"BZh91AY&SY", "bzip2", "bzip2 -dc"},
    {"PK\3\4", "zip", "funzip"},
});

class MemorySource : public Source {
 public:
  explicit MemorySource(Bytes content) : rest_(as_text(content)) {}

 protected:
  Outcome produce(Buffer& out, size_t limit, Clock::time_point /*deadline*/) override {
    const std::string_view part = rest_.substr(0, limit);
    out.append(part);
    rest_.remove_prefix(part.size());
    return part.empty() ? Outcome::kEnd : Outcome::kData;
  }

 private:
  std::string_view rest_;
};

}  // namespace

void refuse_foreign_compression(Source& source) {
  for (const auto& [magic, name, remedy] : kForeign) {
    if (!source.starts_with(magic)) continue;
    throw InputDamage{{Fault::kMalformed, "the input is compressed with " + std::string(name) +
                                              "; pipe it through `" + std::string(remedy) +
                                              "`, or use zstd"}};
  }
}

void refuse_foreign_compression(Bytes content) {
  MemorySource source(content);
  refuse_foreign_compression(source);
}

std::optional<SecretBytes> decompress(Bytes content, size_t limit) {
  MemorySource source(content);
  if (!starts_with_zstd(source)) return std::nullopt;
  Buffer plain;
  zstd_source(source)->read_exactly(plain, limit + 1);
  const Bytes bytes = as_bytes(plain.view());
  return SecretBytes(bytes.begin(), bytes.end());
}

}  // namespace gpusign
