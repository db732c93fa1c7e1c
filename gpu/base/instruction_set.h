// The instruction sets that the CPU back end has code for. All give the same bytes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace gpusign {

// The sets, slowest first among those that one processor can have.
enum class InstructionSet : uint8_t { kScalar, kAvx2, kAvx512, kNeon };

inline constexpr std::array kInstructionSets = {InstructionSet::kScalar, InstructionSet::kAvx2,
                                                InstructionSet::kAvx512, InstructionSet::kNeon};

std::string_view name_of(InstructionSet set);

// Whether both this build and this processor have it.
bool can_run(InstructionSet set);

// The fastest set that can run, unless another was forced.
InstructionSet instruction_set_in_use();

// Chooses the set for engines that start later. Throws EngineError if `set` cannot run.
void force_instruction_set(InstructionSet set);

// A table with a value for each vector instruction set of this build. Other entries are empty.
template <class T>
struct PerSet {
  const T& operator[](InstructionSet set) const { return entries[static_cast<size_t>(set)]; }
  std::array<T, kInstructionSets.size()> entries{};
};

template <InstructionSet kSet>
using SetConstant = std::integral_constant<InstructionSet, kSet>;

// Fills a PerSet from `get`, which takes a set as a constant and so can name code compiled for it.
template <class T, class Get>
PerSet<T> for_each_vector_set([[maybe_unused]] const Get& get) {
  using enum InstructionSet;
#if defined(__x86_64__)
  return {{{{}, get(SetConstant<kAvx2>{}), get(SetConstant<kAvx512>{}), {}}}};
#elif defined(__aarch64__)
  return {{{{}, {}, {}, get(SetConstant<kNeon>{})}}};
#else
  return {};
#endif
}

}  // namespace gpusign
