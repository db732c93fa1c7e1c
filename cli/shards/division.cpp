#include "cli/shards/division.h"

#include "cli/system/errors.h"
#include "cli/system/temporary_file.h"
#include "formats/io/source.h"

namespace gpusign {
namespace {

constexpr size_t kCopyBytes = size_t{1} << 20;
constexpr uint64_t kSamples = 64;
constexpr uint64_t kSampleBytes = 1024;

off_t seek(const Input& input, const Descriptor& file, int whence) {
  const off_t offset = lseek(file.get(), 0, whence);
  if (offset < 0) throw_system_failure("read", input.name);
  return offset;
}

// Files in /proc claim to be empty, and standard input may have been read in part.
bool is_stream(const Input& input, const Descriptor& file) {
  return !input.identity || input.size == 0 || seek(input, file, SEEK_CUR) != 0;
}

void copy_stream(Input& input, const Descriptor& stream, const StreamReader& read,
                 JobDigest& digest) {
  std::optional<TemporaryFile> copy;
  uint64_t most = 0;
  input.size = 0;
  read(input, stream.get(), [&](std::string_view bytes) {
    if (bytes.empty()) return;
    if (!copy) most = copy.emplace().free_bytes() / 2;
    input.size += bytes.size();
    if (input.size > most) {
      throw UsageError(input.name + " is past the limit for a stream, which is half of the free " +
                       "space in $TMPDIR; give a file");
    }
    copy.value().write(bytes);
    digest.add_unframed(bytes);
  });
  // An empty FIFO must not be opened again, to wait for another writer.
  if (!copy && !input.identity) copy.emplace();
  if (copy) input.held = std::make_shared<Descriptor>(copy->release());
}

}  // namespace

void read_as_bytes(const Input& input, int fd, const Tap& copy) {
  try {
    DescriptorSource source(fd, copy);
    for (Buffer bytes; source.read(bytes, kCopyBytes) == Source::Outcome::kData;) bytes.clear();
  } catch (const InputDamage& damage) {
    throw UsageError(input.name + ": " + damage.fault.detail);
  }
}

std::string hold_streams(std::span<Input> inputs, const StreamReader& read) {
  JobDigest digest;
  bool copied = false;
  for (Input& input : inputs) {
    const bool is_named_file = input.identity && input.size != 0 && input.path != "-";
    if (is_named_file || input.is_directory) continue;
    Descriptor file = open_input(input);
    if (is_stream(input, file)) {
      copy_stream(input, file, read, digest);
      copied |= input.size != 0;
    } else {
      seek(input, file, SEEK_END);  // As if it had been read, in case it is named again.
      input.held = std::make_shared<Descriptor>(std::move(file));
    }
  }
  return copied ? digest.hex() : "";
}

Division::Division(const ShardNote& shard, uint64_t total_weight)
    : begin_(portion(total_weight, shard.index - 1, shard.count)),
      end_(portion(total_weight, shard.index, shard.count)) {}

bool Division::narrow(Input& file) {
  const uint64_t start = std::exchange(offset_, offset_ + weight_of(file.size));
  const uint64_t begin = std::max(begin_, start);
  const uint64_t end = std::min(end_, offset_);
  if (begin >= end) return false;
  file.part = {begin - start, end - start, weight_of(file.size)};
  file.size = std::min(file.size, end - begin);
  return true;
}

// The first is at the very start and the last at the very end. Those of a small input cover it.
uint64_t InputSampler::start_of(uint64_t sample) const {
  if (total_ <= kSamples * kSampleBytes) return sample * kSampleBytes;
  return portion(total_ - kSampleBytes, sample, kSamples - 1);
}

void InputSampler::add(uint64_t size, const std::function<Descriptor()>& open) {
  const uint64_t start = std::exchange(offset_, offset_ + Division::weight_of(size));
  digest_.add(size);
  Descriptor file;
  Buffer bytes;
  for (uint64_t sample = 0; sample < kSamples; ++sample) {
    const uint64_t begin = std::max(start_of(sample), start);
    const uint64_t end = std::min(start_of(sample) + kSampleBytes, start + size);
    if (begin >= end) continue;
    if (!file) file = open();
    try {
      FileRange{file.get(), begin - start, end - begin}.read(bytes);
    } catch (const InputDamage&) {
      break;  // The shard that has this part reports it, or else the digests differ.
    }
  }
  digest_.add(bytes.view());
}

uint64_t describe_inputs(std::span<Input> inputs, ShardNote& note) {
  note.piped = hold_streams(inputs);
  uint64_t weight = 0;
  for (const Input& input : inputs) weight += Division::weight_of(input.size);
  InputSampler sampler(weight);
  for (const Input& input : inputs) sampler.add(input.size, [&] { return open_input(input); });
  note.input = sampler.hex();
  return weight;
}

}  // namespace gpusign
