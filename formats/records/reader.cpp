#include "formats/records/reader.h"

#include <unistd.h>

#include <utility>

#include "formats/io/decoded_source.h"
#include "formats/json/fields.h"
#include "formats/records/archive_parser.h"
#include "formats/records/piece.h"
#include "formats/text/unicode.h"

namespace gpusign {
namespace {

constexpr size_t kCountingBytes = size_t{1} << 20;

// A token's header is a JSON object, so its base64url begins with that of { and a quote or white
// space. A little white space may come before the token.
bool starts_with_token(Source& source) {
  constexpr size_t kMostSpace = 256;
  std::string before(source.starts_with(kUtf8Mark) ? kUtf8Mark : "");
  const auto follows = [&](const char* text) { return source.starts_with(before + text); };
  constexpr std::array kSpaces = {" ", "\t", "\r", "\n"};
  while (before.size() < kMostSpace) {
    const auto* const space = std::ranges::find_if(kSpaces, follows);
    if (space == kSpaces.end()) break;
    before += *space;
  }
  return std::ranges::any_of(std::array{"eyI", "eyJ", "eyK", "eyL", "eyA", "ewk", "ewo", "ew0"},
                             follows);
}

}  // namespace

struct Chunk::State {
  enum class Stage : uint8_t { kUnopened, kJsonl, kArchive, kDrained };

  explicit State(size_t window = SIZE_MAX) : window_bytes(window) { piece.bytes.make_pinnable(); }

  const size_t window_bytes;
  RecordPiece piece;
  Stage stage = Stage::kDrained;
  JsonlSplitter jsonl;
  ArchiveParser archive;
  RepeatFinder repeats;
  size_t jsonl_end = 0;  // Where the last record ends, if more text follows.

  [[nodiscard]] bool holds_archive() const { return piece.header.records != 0; }

  void reset() {
    piece.clear();
    stage = Stage::kUnopened;
    jsonl = {};
  }

  void open() {
    stage = Stage::kDrained;
    const size_t start = piece.deferred ? piece.bytes.size() : 0;
    if (piece.deferred) piece.bytes.reserve(start + piece.deferred->size);
    if (!piece.load_window(border_of(piece.layout), holds_archive() ? SIZE_MAX : window_bytes))
      return;
    if (holds_archive()) {
      if (std::optional<Fault> fault = archive.open(piece.header, piece.bytes.view())) {
        if (piece.first_record == 0) piece.fault = std::move(fault);  // Damage is reported once.
        return;
      }
      archive.select(piece.first_record, piece.records, piece.passed);
      stage = Stage::kArchive;
    } else {
      jsonl = JsonlSplitter(piece.bytes.view().substr(start), piece.layout, piece.complete,
                            piece.passed);
      jsonl_end = piece.complete ? SIZE_MAX : piece.size;
      stage = Stage::kJsonl;
    }
  }

  bool parse(Record& record) {
    if (stage == Stage::kUnopened) open();
    if (stage == Stage::kArchive) return archive.next(record);
    if (stage == Stage::kDrained) return false;
    if (jsonl.offset() == jsonl_end) return false;
    // An oversized record never gets here: the cutter ends the piece before it.
    while (jsonl.next(record) != JsonlSplitter::Step::kRecord) {
      if (!next_window()) return false;
    }
    return true;
  }

  bool next_window() {
    if (!piece.deferred) return false;
    piece.passed = jsonl.line_feeds();
    open();
    return stage == Stage::kJsonl;
  }

  bool peek_plain(PlainRecord& record) {
    if (stage == Stage::kUnopened) open();
    if (stage == Stage::kArchive) return archive.peek_plain(record);
    if (stage == Stage::kDrained || jsonl.offset() == jsonl_end) return false;
    return jsonl.peek_plain(record) || (piece.deferred && jsonl.pass_last_line_feed() &&
                                        next_window() && jsonl.peek_plain(record));
  }

  struct Count {
    uint64_t records = 0;  // With the fault that ends them.
    uint64_t positions = 0;
  };

  // Parses the piece only to count it. Throws InputDamage if it cannot be read, since the reader of
  // another part may well count differently.
  Count count() {
    Count count;
    if (!piece.load()) stage = Stage::kDrained;  // Whole, so that it can be rewound.
    for (Record record; parse(record);) ++count.records;
    if (piece.fault && piece.fault->kind == Fault::kUnreadable) throw InputDamage{*piece.fault};
    if (piece.fault) ++count.records;
    count.positions = holds_archive() ? piece.records : jsonl.line_feeds();
    return count;
  }

  // After count(): next() will begin with record `first`.
  void rewind(uint64_t first) {
    open();
    for (Record record; first != 0; --first) parse(record);
  }

  // After count(): the same, and it will stop before record `end`, which is there.
  void rewind(uint64_t first, uint64_t end) {
    piece.fault.reset();
    if (holds_archive()) piece.records = static_cast<uint32_t>(end);
    rewind(end);
    const size_t offset = jsonl.offset();
    rewind(first);
    jsonl_end = offset;
  }
};

Chunk::Chunk(size_t window_bytes) : state_(std::make_unique<State>(window_bytes)) {}
Chunk::~Chunk() = default;

bool Chunk::next(Record& record) {
  State& state = *state_;
  record.token = {};
  if (state.parse(record)) {
    if (!record.fault) state.repeats.check(record);
    return true;
  }
  state.stage = State::Stage::kDrained;
  if (!state.piece.fault) return false;
  record.members.clear();
  record.fault = std::exchange(state.piece.fault, std::nullopt);
  record.position = state.piece.passed + state.piece.fault_position;
  return true;
}

bool Chunk::peek_plain(PlainRecord& record) { return state_->peek_plain(record); }

void Chunk::pass_plain() {
  state_->holds_archive() ? state_->archive.pass() : state_->jsonl.pass_plain();
}

HostBuffer& Chunk::text() { return state_->piece.bytes.pages(); }

uint64_t Chunk::positions() const {
  const RecordPiece& piece = state_->piece;
  return state_->holds_archive() ? piece.passed + piece.records : state_->jsonl.line_feeds();
}

size_t Chunk::size() const { return state_->piece.size; }

struct Reader::State {
  State(int fd, FilePart wanted, Tap tap, unsigned threads, InputKind held)
      : input(fd, std::move(tap), threads), part(wanted), kind(held) {}

  DecodedSource input;
  const FilePart part;
  const InputKind kind;
  Format format = Format::kJsonl;
  std::unique_ptr<Cutter> cutter;    // Null once the input has ended.
  std::optional<Fault> first_fault;  // Met while recognising the format, and not yet given out.
  uint64_t origin = 0;
  bool cut_short = false;

  // Where a part cannot be found by seeking, it is the same share of the file's records.
  struct Selection {
    uint64_t to_pass;
    uint64_t to_give;
  };
  std::optional<Selection> selection;

  // False if the part is left to a selection.
  bool recognise() {
    const bool has_records = kind != InputKind::kLines;
    Source& source = input.open(has_records);
    JsonlLayout layout = has_records ? JsonlLayout::kStart : JsonlLayout::kMessages;
    if (kind == InputKind::kRecordsOrTokens && starts_with_token(source))
      layout = JsonlLayout::kTokens;
    if (has_records && source.starts_with(archive::kMagic)) format = Format::kArchive;
    DescriptorSource* file = input.plain_file();
    cutter =
        format == Format::kArchive ? archive_cutter(source, file) : jsonl_cutter(input, layout);
    if (part.is_whole() || file == nullptr) return part.is_whole();
    if (format == Format::kArchive) {
      cutter = archive_part_cutter(*file, part);
      return true;
    }
    const std::optional<uint64_t> begin = narrow_jsonl(*file, part, layout);
    origin = begin.value_or(0);
    return begin.has_value();
  }

  void start() {
    try {
      if (!recognise()) selection.emplace();
    } catch (const InputDamage& damage) {
      if (part.is_last() || damage.fault.kind == Fault::kUnreadable) first_fault = damage.fault;
      cutter.reset();
    }
  }

  void give_up(const InputDamage& damage) {
    first_fault = damage.fault;
    cutter.reset();
    selection.reset();
  }

  [[nodiscard]] Selection select(int fd, unsigned threads) const {
    seek_to(fd, 0);
    State whole(fd, {}, {}, threads, kind);
    whole.start();
    uint64_t records = 0;
    Chunk::State chunk;
    for (chunk.reset(); whole.cut(chunk.piece, kCountingBytes); chunk.reset()) {
      records += chunk.count().records;
    }
    seek_to(fd, 0);
    const uint64_t first = portion(records, part.begin, part.size);
    // Other cuts may get further into corrupt zstd, and the last part must still reach the fault.
    return {first, part.is_last() ? UINT64_MAX : portion(records, part.end, part.size) - first};
  }

  bool cut_selected(Chunk::State& chunk, size_t target_bytes, Selection& left) {
    for (uint64_t passed = 0; left.to_give != 0; chunk.reset()) {
      if (!cut(chunk.piece, left.to_pass != 0 ? kCountingBytes : target_bytes)) break;
      const Chunk::State::Count count = chunk.count();
      const uint64_t before = std::min(left.to_pass, count.records);
      left.to_pass -= before;
      if (before == count.records) {
        passed += count.positions;
        continue;
      }
      const uint64_t given = std::min(left.to_give, count.records - before);
      left.to_give -= given;
      chunk.piece.passed = passed;
      cut_short &= before + given == count.records;  // Or the fault is a later part's to give.
      before + given < count.records ? chunk.rewind(before, before + given) : chunk.rewind(before);
      return true;
    }
    return false;
  }

  bool cut(RecordPiece& piece, size_t target_bytes) {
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
    cut_short |= piece.fault.has_value();
    return piece.fault.has_value();
  }
};

Reader::Reader(int fd, FilePart part, Tap tap, unsigned threads, InputKind kind)
    : state_(std::make_unique<State>(fd, part, std::move(tap), threads, kind)) {
  state_->start();
  if (!state_->selection) return;
  try {
    state_->selection = state_->select(fd, threads);
  } catch (const InputDamage& damage) {
    state_->give_up(damage);
  }
}

Reader::~Reader() = default;

bool Reader::cut(Chunk& chunk, size_t target_bytes) {
  chunk.state_->reset();
  try {
    if (auto& left = state_->selection) {
      return state_->cut_selected(*chunk.state_, target_bytes, *left);
    }
  } catch (const InputDamage& damage) {
    state_->give_up(damage);
    chunk.state_->reset();
  }
  return state_->cut(chunk.state_->piece, target_bytes);
}

void Reader::cancel() { state_->input.cancel(); }

Format Reader::format() const { return state_->format; }

bool Reader::compressed() const { return state_->input.compressed(); }

std::optional<uint64_t> Reader::bytes_left() const { return state_->input.bytes_left(); }

std::optional<double> Reader::fraction_read() const {
  // A selection lies only roughly where the part's bytes do, which is near enough.
  return state_->input.fraction_read(state_->part);
}

uint64_t Reader::origin() const { return state_->origin; }

bool Reader::cut_short() const { return state_->cut_short; }

}  // namespace gpusign
