// SHA-256 or SHA-512 of whole files, on every core.
#pragma once

#include "cli/files/probe.h"

namespace gpusign {

void take_plain_digests(const Tree& root, WorkerPool& pool, HashKind hash,
                        std::span<Probe* const> files);

}  // namespace gpusign
