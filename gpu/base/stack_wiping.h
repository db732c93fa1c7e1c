// Keeps secrets from lingering where the compiler put them: on the stack, and in vector registers,
// which a signal or the dynamic linker would later copy to the stack.
#pragma once

#include <cstddef>

namespace gpusign {

// How much stack is wiped: more than the deepest work on a secret takes, as a test checks.
inline constexpr size_t kWipedStackBytes = size_t{128} << 10;

// Overwrites the frames of the calls that have returned, but not the caller's own.
void wipe_stack() noexcept;

// Calls wipe_stack() however a scope ends. The work in the scope must not be inlined there.
class StackWipingScope {
 public:
  explicit StackWipingScope(bool needed = true) : needed_(needed) {}
  StackWipingScope(const StackWipingScope&) = delete;
  StackWipingScope& operator=(const StackWipingScope&) = delete;
  ~StackWipingScope() {
    if (needed_) wipe_stack();
  }

 private:
  bool needed_;
};

}  // namespace gpusign
