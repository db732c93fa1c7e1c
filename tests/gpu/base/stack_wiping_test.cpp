// Whatever is derived from a key is as secret as the key, so work on one must leave nothing at all
// on the stack.
#include "gpu/base/stack_wiping.h"

#include <pthread.h>

#include "tests/support/routine_driver.h"

namespace gpusign::test {
namespace {

constexpr uint8_t kPaint = 0xa5;

// Runs `work` on a thread with a painted stack, and counts the bytes that it leaves there.
template <class Work>
ptrdiff_t bytes_left_by(Work work) {
  // The frames of the caller, and of the calls that end its work.
  constexpr ptrdiff_t kSpared = 3 << 10;
  struct Thread {
    Work& work;
    ByteString stack = ByteString(8 * kWipedStackBytes, kPaint);
    ptrdiff_t left = 0;
  } state{work};
  const auto body = [](void* argument) -> void* {
    Thread& self = *static_cast<Thread*>(argument);
    self.work();
    const auto* top = static_cast<const uint8_t*>(__builtin_frame_address(0)) - kSpared;
    for (const uint8_t* byte = self.stack.data(); byte < top; ++byte) {
      self.left += *byte != 0 && *byte != kPaint ? 1 : 0;
    }
    return nullptr;
  };
  work();  // On a first call the dynamic linker uses the stack, perhaps after the wipe.
  pthread_attr_t attributes;
  pthread_t thread = 0;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, state.stack.data(), state.stack.size());
  if (pthread_create(&thread, &attributes, body, &state) != 0) throw std::bad_alloc();
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return state.left;
}

// The return addresses of the wipes themselves.
constexpr ptrdiff_t kAllowed = 64;

class StackWiping : public OnTarget {};

TEST_P(StackWiping, LeavesNothingOfKeysOrSigning) {
  for (const char* name : {"falcon-1024", "antrag-1024", "ml-dsa-87", "slh-dsa-shake-256f",
                           "slh-dsa-sha2-192f", "xmss-sha2_10_256", "hawk-1024"}) {
    const Algorithm& algorithm = *find_algorithm(name);
    KeyPair pair;
    EXPECT_LE(bytes_left_by([&] { pair = seeded_key(algorithm, 1); }), kAllowed) << name;
    EXPECT_LE(bytes_left_by([&] { derive_public_key(algorithm, pair.secret_key); }), kAllowed)
        << name;

    EngineContext context(1);
    const auto engine = make_cpu_engine(context);
    Batch batch;
    add_item(batch, add_key(batch, algorithm, pair.secret_key), ByteString(20000));
    EXPECT_LE(bytes_left_by([&] { engine->process(batch); }), kAllowed) << name;
    EXPECT_EQ(batch.items[0].status, Status::kOk) << name;
  }
}

// Which signer goes deeper than the spared frames depends on the instruction set.
TEST_P(StackWiping, IsNeeded) {
  ptrdiff_t left = 0;
  for (const char* name : {"falcon-512", "ml-dsa-87"}) {
    const Algorithm& algorithm = *find_algorithm(name);
    RoutineDriver signer(algorithm, algorithm.scheme->cpu_kernels().sign,
                         SeededKeys(algorithm).secret);
    std::vector<ByteString> signatures(1);
    left += bytes_left_by([&] { signer.run(signatures); });
  }
  EXPECT_GT(left, 8 * kAllowed);
}

GPUSIGN_TEST_ON(StackWiping, Target::kCpu);

}  // namespace
}  // namespace gpusign::test
