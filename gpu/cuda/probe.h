#pragma once

namespace gpusign {

// An empty kernel, compiled like the others. If a card can load it, the build covers that card.
const void* probe_kernel();

}  // namespace gpusign
