// Keeps GMP from leaving secrets in memory it has finished with.
#pragma once

namespace gpusign {

// Declare one before calling the functions that put secrets in GMP numbers.
//
// The first one makes GMP wipe each heap block that it frees or moves, for the whole process and
// for good. Blocks still come from the allocator that GMP had before, so older numbers stay valid.
// GMP's allocator is an unguarded global: a program that also uses GMP on other threads should
// create a scope before starting them.
//
// Each one, as it ends, wipes the stack below it, where GMP keeps its smaller temporaries.
class GmpWipingScope {
 public:
  GmpWipingScope();
  GmpWipingScope(const GmpWipingScope&) = delete;
  GmpWipingScope& operator=(const GmpWipingScope&) = delete;
  ~GmpWipingScope();
};

}  // namespace gpusign
