// Each target gives arbitrary bytes to a parser, and checks what must hold whether they are
// accepted or refused. run.sh links one to libFuzzer; the unit tests replay corpus/ through all.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>
#include <string>

namespace gpusign::fuzz {

void records(std::string_view input);
void archive(std::string_view input);
void fast_path(std::string_view input);
void zstd_frames(std::string_view input);
void key_files(std::string_view input);
void tokens(std::string_view input);
void certificates(std::string_view input);
void crls(std::string_view input);
void pkcs7(std::string_view input);
void certificate_records(std::string_view input);
void paths(std::string_view input);
void lists(std::string_view input);
void shards(std::string_view input);
void signatures(std::string_view input);
void secret_keys(std::string_view input);
void classical_signatures(std::string_view input);
void composites(std::string_view input);

// Mends an archive's checksums, which would otherwise keep every mutation from the columns.
std::string reseal(std::string bytes);

// No parser catches this.
struct Violation : std::logic_error {
  using std::logic_error::logic_error;
};

inline void require(bool holds, const char* invariant) {
  if (!holds) throw Violation(invariant);
}

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : fd_(memfd_create("input", 0)) {
    const ssize_t written = pwrite(fd_, bytes.data(), bytes.size(), 0);
    require(written == static_cast<ssize_t>(bytes.size()), "the input is written");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(fd_); }

  [[nodiscard]] int fd() const { return fd_; }

 private:
  int fd_;
};

}  // namespace gpusign::fuzz
