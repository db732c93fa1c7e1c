// The commands. Each has a file of its own, with its options, its help and its body.
#pragma once

#include "cli/arguments/command.h"

namespace gpusign {

void add_keygen(Command root);
void add_keys(Command root);
void add_sign(Command root);
void add_verify(Command root);
void add_convert(Command root);
void add_inspect(Command root);
void add_merge(Command root);
void add_sign_files(Command root);
void add_verify_files(Command root);
void add_verify_certs(Command root);
void add_algorithms(Command root);
void add_devices(Command root);
void add_selftest(Command root);
void add_bench(Command root);
void add_completions(Command root);

// The commands, in the order of --help.
inline constexpr std::array kCommands = {
    add_keygen,     add_keys,    add_sign,       add_verify,       add_convert,
    add_inspect,    add_merge,   add_sign_files, add_verify_files, add_verify_certs,
    add_algorithms, add_devices, add_selftest,   add_bench,        add_completions};

}  // namespace gpusign
