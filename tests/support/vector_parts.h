// The insides of Falcon's and Mitaka's vector code, behind functions that any test can call.
#pragma once

#include "tests/support/falcon_replay.h"
#include "tests/support/mitaka_replay.h"
#include "tests/support/targets.h"

namespace gpusign::test {

struct VectorParts {
  ReplayKernels falcon;
  std::array<MitakaReplay, 2> mitaka;  // degree 512, then 1024
  int32_t (*estimate_head)(gaussian::Candidate, double centre, double delta, double base_delta,
                           double ccs);
  Complex (*normal_pair)(const std::array<uint64_t, 4>& random, double mean_square);
  // Mitaka-512's, for the group's last task.
  void (*sample_integers)(const Wave& group, int row, Complex* centres);
  std::array<uint64_t (*)(const int16_t* key, const int16_t* point, const int16_t* s2), 2>
      squared_norm;
  bool (*decompress)(const uint8_t* signature, int size, int16_t* s2);  // Falcon-512's
};

template <InstructionSet kSet>
VectorParts vector_parts();

inline VectorParts vector_parts(Target target) {
  return for_each_vector_set<VectorParts>(
      [](auto set) { return vector_parts<set>(); })[instruction_set_of(target)];
}

}  // namespace gpusign::test
