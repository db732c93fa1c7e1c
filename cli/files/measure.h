// Finds what is at a chunk's paths, and hashes it, in parallel and in bounded memory.
#pragma once

#include "cli/files/file_job.h"

namespace gpusign {

// Gives each wanted probe a kind, and `found` if that kind has content. Notes the back ends in
// `tally`. `paths_ahead` is a guess at how many more the job has.
void measure(FileJob& job, HashKind hash, const PathSet& covered, std::span<Probe> probes,
             Tally& tally, uint64_t paths_ahead);

// The same for one probe, whose node was a directory.
void measure_directory(TreeCursor& cursor, Probe& probe);

}  // namespace gpusign
