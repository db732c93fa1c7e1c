// Runs kernels on the host with the GPU's own team sizes: each lane of a warp is a coroutine. This
// checks the cooperative logic, and a missing barrier shows as a wrong result; it cannot stand in
// for compute-sanitizer.
#pragma once

#include <functional>
#include <vector>

#include "gpu/kernel/kernel.h"
#include "gpu/math/team.h"

namespace gpusign::test {

inline constexpr int kWarpSize = 32;
using WarpValues = std::array<uint64_t, kWarpSize>;

// Calls body(lane) for all lanes. Throws if some leave while others wait at an exchange.
void run_warp(const std::function<void(int)>& body);

// Waits for every lane of the running warp, and returns what each gave.
const WarpValues& exchange(uint64_t value);

template <int kLanes>
class EmulatedTeam {
 public:
  static constexpr int kSize = kLanes;
  explicit EmulatedTeam(int warp_lane) : lane_(warp_lane % kLanes), first_(warp_lane - lane_) {}

  int lane() const { return lane_; }
  static void sync() { exchange(0); }

  template <class T>
  T shuffle(T value, int lane) const {
    uint64_t bits = 0;
    void* bytes = static_cast<void*>(&value);
    std::memcpy(&bits, bytes, sizeof(T));
    std::memcpy(bytes, &exchange(bits).at(first_ + lane), sizeof(T));
    return value;
  }

  uint32_t ballot(bool vote) const { return votes(vote, first_, kLanes); }
  static bool any_in_warp(bool vote) { return votes(vote, 0, kWarpSize) != 0; }

 private:
  static uint32_t votes(bool vote, int first, int count) {
    const WarpValues& all = exchange(vote ? 1 : 0);
    uint32_t mask = 0;
    for (int i = 0; i < count; ++i) mask |= static_cast<uint32_t>(all[first + i]) << i;
    return mask;
  }

  int lane_;
  int first_;
};

struct EmulatedLauncher {
  static constexpr uint32_t kWarpSize = test::kWarpSize;
  static constexpr uint32_t kFewestWarps = 1;

  // Where a test can bring about a fault between two kernels.
  static inline std::function<void()> before_launch;

  template <class Kernel, class Arguments>
  static void launch(Queue /*queue*/, const Arguments& wave, uint32_t count) {
    if (before_launch) before_launch();
    constexpr int kLanes = Kernel::kLanes;
    std::vector<typename Kernel::Shared> shared(kWarpSize / kLanes);
    if constexpr (kLanes == 1) {
      for (uint32_t index = count; index-- > 0;) Kernel::run(SoloTeam{}, wave, index, shared[0]);
    } else {
      for (uint32_t first = 0; first < count; first += kWarpSize / kLanes) {
        std::memset(static_cast<void*>(shared.data()), 0x5a, shared.size() * sizeof shared[0]);
        run_warp([&](int lane) {
          Kernel::run(EmulatedTeam<kLanes>(lane), wave, first + lane / kLanes,
                      shared[lane / kLanes]);
        });
      }
    }
  }
};

}  // namespace gpusign::test
