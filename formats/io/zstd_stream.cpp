#include "formats/io/zstd_stream.h"

#define ZSTD_STATIC_LINKING_ONLY  // For the custom allocator.
#include <malloc.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <cstdlib>
#include <stdexcept>

namespace gpusign {
namespace {

constexpr int kMaxWindowLog = 27;
// The lowest level: only the spelling of a signature compresses, so higher ones gain little.
constexpr int kLevel = 1;
constexpr size_t kStepBytes = size_t{256} << 10;

// An allocator that wipes, since zstd's window holds copies of the records.
constexpr ZSTD_customMem kWipingMemory = {
    [](void* /*opaque*/, size_t size) { return std::malloc(size); },
    [](void* /*opaque*/, void* memory) {
      if (memory != nullptr) explicit_bzero(memory, malloc_usable_size(memory));
      std::free(memory);
    },
    nullptr};

// The result of a call that no input can make fail. Throws if it is an error.
size_t checked(size_t result) {
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  if (ZSTD_isError(result)) {
    throw std::runtime_error(std::string("zstd failed: ") + ZSTD_getErrorName(result));
  }
  return result;
}

InputDamage damage_of(size_t result) {
  const ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
  if (code == ZSTD_error_memory_allocation) throw std::bad_alloc();
  if (code == ZSTD_error_frameParameter_windowTooLarge) {
    return {{Fault::kTooLarge, "the zstd window is larger than the limit of 128 MiB"}};
  }
  return {
      {Fault::kMalformed, std::string("the zstd data is damaged: ") + ZSTD_getErrorName(result)}};
}

class ZstdSource : public Source {
 public:
  explicit ZstdSource(Source& inner)
      : inner_(inner), context_(ZSTD_createDCtx_advanced(kWipingMemory), ZSTD_freeDCtx) {
    if (!context_) throw std::bad_alloc();
    checked(ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kMaxWindowLog));
  }

 protected:
  Outcome produce(Buffer& out, size_t limit, Clock::time_point deadline) override {
    ZSTD_outBuffer output = {out.room(limit), limit, 0};
    while (output.pos == 0) {
      if (input_.pos == input_.size && !holds_output_) {
        const Outcome outcome = refill(deadline);
        if (outcome != Outcome::kData) return outcome;
      }
      const size_t result = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(result)) throw damage_of(result);
      inside_frame_ = result != 0;
      holds_output_ = inside_frame_ && output.pos == output.size;
    }
    out.commit(output.pos);
    return Outcome::kData;
  }

 private:
  Outcome refill(Clock::time_point deadline) {
    compressed_.clear();
    const Outcome outcome = inner_.read(compressed_, kStepBytes, deadline);
    input_ = {compressed_.data(), compressed_.size(), 0};
    if (outcome == Outcome::kEnd && inside_frame_) {
      throw InputDamage{{Fault::kMalformed, "the zstd data is truncated"}};
    }
    return outcome;
  }

  Source& inner_;
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_;
  Buffer compressed_;
  ZSTD_inBuffer input_ = {};
  bool inside_frame_ = false;
  bool holds_output_ = false;  // zstd may have more to give without further input.
};

}  // namespace

bool starts_with_zstd(Source& source) {
  if (source.starts_with("\x28\xb5\x2f\xfd")) return true;
  // A skippable frame, which pzstd puts first.
  for (char first = 0x50; first < 0x60; ++first) {
    if (source.starts_with(first + std::string("\x2a\x4d\x18"))) return true;
  }
  return false;
}

std::unique_ptr<Source> zstd_source(Source& inner) { return std::make_unique<ZstdSource>(inner); }

Compressor::Compressor() : context_(ZSTD_createCCtx_advanced(kWipingMemory), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
  checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kLevel));
  checked(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1));
}

std::string_view Compressor::frame(std::string_view bytes) {
  frame_.clear();
  const size_t bound = ZSTD_compressBound(bytes.size());
  frame_.commit(checked(
      ZSTD_compress2(context_.get(), frame_.room(bound), bound, bytes.data(), bytes.size())));
  return frame_.view();
}

}  // namespace gpusign
