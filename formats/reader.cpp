#include "formats/reader.h"

#include <utility>

#include "formats/archive_parser.h"
#include "formats/decoded_source.h"
#include "formats/fields.h"
#include "formats/piece.h"

namespace gpusign {

struct Chunk::State {
  enum class Stage : uint8_t { kUnopened, kJsonl, kArchive, kDrained };

  Piece piece;
  Stage stage = Stage::kDrained;
  JsonlSplitter jsonl;
  ArchiveParser archive;
  RepeatFinder repeats;

  [[nodiscard]] bool holds_archive() const { return piece.header.records != 0; }

  void reset() {
    piece.clear();
    stage = Stage::kUnopened;
    jsonl = {};
  }

  void open() {
    stage = Stage::kDrained;
    try {
      if (piece.deferred) piece.deferred->read(piece.bytes);
    } catch (const InputDamage& damage) {
      piece.fault = damage.fault;
      return;
    }
    if (holds_archive()) {
      piece.fault = archive.open(piece.header, piece.bytes.view());
      if (piece.fault) return;
      archive.select(piece.first_record, piece.records);
      stage = Stage::kArchive;
    } else {
      jsonl = JsonlSplitter(piece.bytes.view(), piece.framing, piece.complete);
      stage = Stage::kJsonl;
    }
  }

  bool parse(Record& record) {
    if (stage == Stage::kUnopened) open();
    if (stage == Stage::kArchive) return archive.next(record);
    if (stage == Stage::kDrained) return false;
    if (!piece.complete && jsonl.offset() == piece.size) return false;
    // An oversized record never gets here: the cutter ends the piece before it.
    return jsonl.next(record) == JsonlSplitter::Step::kRecord;
  }
};

Chunk::Chunk() : state_(std::make_unique<State>()) {}
Chunk::~Chunk() = default;

bool Chunk::next(Record& record) {
  State& state = *state_;
  if (state.parse(record)) {
    if (!record.fault) state.repeats.check(record);
    return true;
  }
  state.stage = State::Stage::kDrained;
  if (!state.piece.fault) return false;
  record.members.clear();
  record.fault = std::exchange(state.piece.fault, std::nullopt);
  record.position = state.piece.fault_position;
  return true;
}

uint64_t Chunk::positions() const {
  return state_->holds_archive() ? state_->piece.records : state_->jsonl.line_feeds();
}

size_t Chunk::size() const { return state_->piece.size; }

struct Reader::State {
  explicit State(int fd) : input(fd) {}

  DecodedSource input;
  Format format = Format::kJsonl;
  std::unique_ptr<Cutter> cutter;    // Null once the input has ended.
  std::optional<Fault> first_fault;  // Met while recognising the format, and not yet given out.

  void recognise() {
    Source& source = input.open();
    if (source.starts_with(archive::kMagic)) format = Format::kArchive;
    cutter =
        (format == Format::kArchive ? archive_cutter : jsonl_cutter)(source, input.plain_file());
  }

  bool cut(Piece& piece, size_t target_bytes) {
    piece.fault = std::exchange(first_fault, std::nullopt);
    try {
      if (cutter && cutter->cut(piece, target_bytes) && !piece.fault) return true;
    } catch (const InputDamage& damage) {
      piece.clear();
      piece.fault = damage.fault;
    } catch (const InputCancelled&) {
      piece.clear();
    }
    cutter.reset();
    return piece.fault.has_value();
  }
};

Reader::Reader(int fd) : state_(std::make_unique<State>(fd)) {
  try {
    state_->recognise();
  } catch (const InputDamage& damage) {
    state_->first_fault = damage.fault;
  }
}

Reader::~Reader() = default;

bool Reader::cut(Chunk& chunk, size_t target_bytes) {
  chunk.state_->reset();
  return state_->cut(chunk.state_->piece, target_bytes);
}

void Reader::cancel() { state_->input.cancel(); }

Format Reader::format() const { return state_->format; }

bool Reader::compressed() const { return state_->input.compressed(); }

std::optional<uint64_t> Reader::bytes_left() const { return state_->input.bytes_left(); }

}  // namespace gpusign
