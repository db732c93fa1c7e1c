#include "gpu/api/random_streams.h"

#include <sys/random.h>

#include <cerrno>
#include <system_error>

#include "gpu/base/engine_error.h"

namespace gpusign {

void system_random(std::span<uint8_t> out) {
  while (!out.empty()) {
    const ssize_t got = getrandom(out.data(), out.size(), 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) {
      throw EngineError("the system's random source failed: " +
                        std::generic_category().message(errno));
    }
    out = out.subspan(got);
  }
}

RandomStreams::RandomStreams() {
  system_random({reinterpret_cast<uint8_t*>(secret_.expose().data()), sizeof(ChaChaKey)});
}

}  // namespace gpusign
