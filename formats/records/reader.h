// Reads JSONL or an archive, with or without zstd, from a file or a pipe. One thread at a time cuts
// the input into chunks; any number then load and parse them.
#pragma once

#include <array>
#include <memory>

#include "formats/io/decoded_source.h"
#include "formats/io/file_part.h"
#include "formats/json/plain_record.h"

namespace gpusign {

enum class Format : uint8_t { kJsonl, kArchive };

inline std::string_view name_of(Format format) {
  constexpr std::array kNames = {"jsonl", "archive"};
  return kNames.at(static_cast<size_t>(format));
}

enum class InputKind : uint8_t {
  kRecords,
  kRecordsOrTokens,  // Tokens, one a line, if it begins as a token does.
  kLines,            // Each line's exact bytes are a record's message.
};

// Whole records. Damage to the input as a whole (a cut, a bad checksum, a failed read, a limit)
// appears as a record with a fault, so it is never passed over.
class Chunk {
 public:
  // A JSONL file is read a window at a time, so that each is scanned while it is in the cache.
  explicit Chunk(size_t window_bytes = kWindowBytes);
  ~Chunk();

  // Overwrites `record` with the next one; false at the end. The first call may do the reading that
  // Reader::cut put off. Members stay valid until the chunk is cut again.
  bool next(Record& record);

  // Looks at the next record; false if there is none, or it is not plain. Either pass_plain() or
  // next() then takes it.
  bool peek_plain(PlainRecord& record);
  void pass_plain();

  // The bytes that have been read, in which every member lies. They do not move until the next cut.
  HostBuffer& text();

  // The lines or records that the chunk spans. Known once next() has returned false.
  [[nodiscard]] uint64_t positions() const;

  // Uncompressed bytes of input.
  [[nodiscard]] size_t size() const;

  struct State;

 private:
  friend class Reader;
  std::unique_ptr<State> state_;
};

class Reader {
 public:
  // Reads the first bytes to recognise the format. `fd` stays open while any chunk is in use.
  // For less than the whole, it is a regular file at its start. `threads` may decode its zstd.
  explicit Reader(int fd, FilePart part = {}, Tap tap = {}, unsigned threads = 1,
                  InputKind kind = InputKind::kRecords);
  ~Reader();

  // Puts the next records into `chunk`, reusing its memory; false at the end. JSONL is cut at about
  // `target_bytes`, or sooner for a slow producer; an archive keeps its own chunks, unless they are
  // many small records.
  bool cut(Chunk& chunk, size_t target_bytes);

  // Makes a cut that waits on a pipe return false soon. Any thread may call it.
  void cancel();

  [[nodiscard]] Format format() const;
  [[nodiscard]] bool compressed() const;
  // Bytes not yet cut, which are known only for an uncompressed regular file.
  [[nodiscard]] std::optional<uint64_t> bytes_left() const;
  // How much of the part has been read, from 0 to 1. Known for any regular file.
  [[nodiscard]] std::optional<double> fraction_read() const;

  // The byte from which lines are counted. It is not 0 if the text before the part went unread.
  [[nodiscard]] uint64_t origin() const;
  // Whether a fault has ended the reading.
  [[nodiscard]] bool cut_short() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpusign
