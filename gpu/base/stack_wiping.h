// The wiping of secrets that the compiler left on the stack, or in vector registers, which a signal
// or the dynamic linker would later copy to the stack.
#pragma once

#include <cstddef>

namespace gpusign {

// How much stack is wiped: more than the deepest work on a secret takes, as a test checks.
inline constexpr size_t kWipedStackBytes = size_t{128} << 10;

// Overwrites the frames of the calls that have returned, but not the caller's own.
void wipe_stack() noexcept;

// A guard that calls wipe_stack() however its scope ends. Work in the scope must not be inlined.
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
