#include "cli/job/inputs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "cli/system/errors.h"

namespace gpusign {
namespace {

[[noreturn]] void refuse(const Input& input, int error) {
  errno = error;
  throw_if_exhausted("read", input.name);
  throw UsageError("cannot read " + input.name + ": " + describe_errno(error) +
                   (error == EISDIR ? "; name a file, or for a tree see 'man gpusign-files'" : ""));
}

}  // namespace

Input check_input(const std::string& path, bool may_be_directory) {
  const bool is_stdin = path == "-";
  Input input;
  input.path = path;
  input.name = is_stdin ? "<stdin>" : path;

  struct stat status {};
  if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) != 0) {
    refuse(input, errno);
  }
  input.is_directory = S_ISDIR(status.st_mode);
  if (input.is_directory && (is_stdin || !may_be_directory)) refuse(input, EISDIR);
  if (input.is_directory) return input;
  if (!is_stdin && faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0) refuse(input, errno);
  if (S_ISREG(status.st_mode)) {
    input.identity = FileIdentity{status.st_dev, status.st_ino};
    input.size = status.st_size;
    // Beside other inputs it would pass as an empty manifest, and only its name says otherwise.
    if (input.size == 0 && (path.ends_with(".gsa") || path.ends_with(".zst"))) {
      throw UsageError(path + " is truncated: even with no records it would have a header");
    }
  }
  return input;
}
std::vector<Input> check_inputs(const std::vector<std::string>& paths) {
  if (paths.empty()) return {check_input("-")};
  std::vector<Input> inputs;
  inputs.reserve(paths.size());
  for (const std::string& path : paths) inputs.push_back(check_input(path));
  return inputs;
}

std::string locate(const Input& input, uint64_t position) {
  return input.name + (input.format == Format::kArchive ? ": record " : ":") +
         std::to_string(position + 1) + origin_clause(input.origin);
}

std::string origin_clause(uint64_t origin) {
  return origin == 0 ? "" : " after byte " + std::to_string(origin);
}

Descriptor try_to_open(const Input& input, int flags) {
  if (input.held && lseek(input.held->get(), 0, SEEK_SET) < 0) return Descriptor();
  if (input.held) return Descriptor(fcntl(input.held->get(), F_DUPFD_CLOEXEC, 0));
  return Descriptor(input.path == "-"
                        ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(input.path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | flags));
}

Descriptor open_input(const Input& input) {
  Descriptor file = try_to_open(input);
  if (!file) refuse(input, errno);
  return file;
}

std::optional<Record> first_record(Reader& reader, Chunk& chunk, const std::string& name) {
  for (Record record; reader.cut(chunk, size_t{4} << 10);) {
    if (!chunk.next(record)) continue;
    if (record.fault && record.fault->kind == Fault::kUnreadable) {
      throw UsageError(name + ": " + record.fault->detail);
    }
    return record;
  }
  return std::nullopt;
}

OpenInput::OpenInput(Input& input)
    : descriptor_(open_input(input)),
      reader_(descriptor_.get(), input.part, {}, input.threads, input.kind) {
  input.origin = reader_.origin();
  input.format = reader_.format();
  input.compressed = reader_.compressed();
}

}  // namespace gpusign
