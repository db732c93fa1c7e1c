#include "cli/system/temporary_file.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <cerrno>
#include <cstdlib>
#include <stdexcept>

#include "cli/system/fatal_exit.h"
#include "formats/io/source.h"

namespace gpusign {

TemporaryFile::TemporaryFile() {
  const char* chosen = secure_getenv("TMPDIR");
  directory_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = directory_ + "/gpusign.XXXXXX";
  const Uninterrupted steps;
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file_ || unlink(path.c_str()) != 0) {
    throw_system_failure("make a temporary file in", directory_);
  }
}

uint64_t TemporaryFile::free_bytes() const {
  struct statvfs system {};
  if (fstatvfs(file_.get(), &system) != 0) throw_system_failure("examine", directory_);
  return system.f_blocks == 0 ? UINT64_MAX : uint64_t{system.f_bavail} * system.f_frsize;
}

void TemporaryFile::write(std::string_view bytes) {
  errno = write_fully(file_.get(), bytes);
  if (errno != 0) throw_system_failure("write a temporary file in", directory_);
}

void TemporaryFile::read(uint64_t offset, size_t size, Buffer& out) const {
  try {
    FileRange{file_.get(), offset, size}.read(out);
  } catch (const InputDamage& damage) {
    throw std::runtime_error("a temporary file in " + directory_ + ": " + damage.fault.detail);
  }
}

}  // namespace gpusign
