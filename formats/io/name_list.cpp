#include "formats/io/name_list.h"

#include "formats/io/compression.h"
#include "formats/io/zstd_stream.h"
#include "formats/text/unicode.h"

namespace gpusign {
namespace {

constexpr size_t kMaxNameBytes = size_t{64} << 10;
constexpr size_t kMaxEmptyNames = size_t{1} << 20;  // Or /dev/zero would be read for ever.
constexpr size_t kStepBytes = size_t{256} << 10;

[[noreturn]] void refuse(std::string detail) {
  throw InputDamage{{Fault::kMalformed, std::move(detail)}};
}

void check_name(std::string_view name, bool zero_terminated) {
  if (!zero_terminated && name.find('\0') != std::string_view::npos) {
    refuse("it has a zero byte; use -0 for a list from `find -print0`" +
           (looks_like_utf16(name) ? std::string(", unless ") + kUnmarkedUtf16 : ""));
  }
  if (name.size() > kMaxNameBytes) {
    refuse(std::string("a name is longer than the limit of 64 KiB") +
           (zero_terminated ? "; leave out -0 for a list of lines" : ""));
  }
}

void split(Source& source, bool zero_terminated,
           const std::function<void(std::string_view)>& take) {
  size_t empty_names = 0;
  const auto give = [&](std::string_view name) {
    check_name(name, zero_terminated);
    if (!zero_terminated && name.ends_with('\r')) name.remove_suffix(1);
    empty_names = name.empty() ? empty_names + 1 : 0;
    if (empty_names > kMaxEmptyNames) refuse("it is past the limit of 2^20 empty names in a row");
    if (!name.empty()) take(name);
  };
  const char terminator = zero_terminated ? '\0' : '\n';
  Buffer text;
  while (source.read(text, kStepBytes) != Source::Outcome::kEnd) {
    std::string_view rest = text.view();
    for (size_t end = 0; (end = rest.find(terminator)) != std::string_view::npos;) {
      give(rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
    check_name(rest, zero_terminated);
    text.keep_last(rest.size());
  }
  if (text.view().ends_with('\n')) {
    refuse("it ends with a newline and no zero byte; leave out -0 for a list of lines");
  }
  give(text.view());
}

}  // namespace

void read_name_list(int fd, bool zero_terminated,
                    const std::function<void(std::string_view)>& take) {
  DescriptorSource descriptor(fd);
  const std::unique_ptr<Source> zstd =
      starts_with_zstd(descriptor) ? zstd_source(descriptor) : nullptr;
  Source& bytes = zstd ? *zstd : descriptor;
  refuse_foreign_compression(bytes);
  if (zero_terminated) return split(bytes, true, take);

  const std::unique_ptr<Source> utf16 = utf16_source(bytes);
  Source& text = utf16 ? *utf16 : bytes;
  if (Buffer mark; text.starts_with(kUtf8Mark)) text.read_exactly(mark, kUtf8Mark.size());
  split(text, false, take);
}

}  // namespace gpusign
