// FILE.sig: the scheme's own signature over a file's raw content, for other tools to check.
#pragma once

#include "cli/files/file_job.h"

namespace gpusign {

inline constexpr std::string_view kSignatureSuffix = ".sig";

bool is_signature_name(std::string_view path);

// If a list follows, it is left to count the files that went well, and to cover links and any
// signature file that has lost its subject.
void sign_detached(FileJob& job, const PathSet& named, bool list_follows, bool force);

void verify_detached(FileJob& job, const VerifyFilesOptions& options);

}  // namespace gpusign
