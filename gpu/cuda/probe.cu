#include "gpu/cuda/probe.h"

namespace gpusign {
namespace {

__global__ void do_nothing() {}

}  // namespace

const void* probe_kernel() { return reinterpret_cast<const void*>(do_nothing); }

}  // namespace gpusign
