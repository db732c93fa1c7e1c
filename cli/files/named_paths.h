// Which paths the user has asked to sign, and whether they may be.
#pragma once

#include "cli/files/file_job.h"

namespace gpusign {

// Hands `take` each line of a list that is not empty. Throws if the list is damaged.
void read_lines(const Input& list, bool zero_terminated,
                const std::function<void(std::string_view)>& take);

// Adds the paths of --files-from. False if the list has no name.
bool add_listed(FileJob& job, const Input& list, bool zero_terminated,
                std::vector<std::string>& paths);

PathSet without_excluded(const FileJob& job, const PathSet& named);

// The rest throw UsageError.

// A mistyped operand must not cost the user the list that is already there.
void require_present(const FileJob& job, std::span<const std::string> paths,
                     const std::string& root_name);

// An output may lie among the files to sign, but may not take the place of one.
void refuse_replacing_inputs(const FileJob& job, const PathSet& named);

// A digest or a signature of it would let anyone test guesses, with no key derivation to slow them.
void refuse_signing_passphrase(const FileJob& job, const PathSet& named, const std::string& file);

}  // namespace gpusign
