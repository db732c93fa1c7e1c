// A library to preload into gpusign, which makes chosen calls to the C library go wrong.
//
// FAULT_CALLS       the kind of call to count: write, read, allocate, ...; or `change`, for every
//                   call that changes a file or a directory
// FAULT_COUNTER     a file of 8 bytes that holds the count, however the process ends
// FAULT_FIRST       the first of those calls that goes wrong, counting from 1,
// FAULT_LAST        and the last
// FAULT_SIGNAL      such a call does not fail, but has this signal sent just before it
// FAULT_NO_TMPFILE  if set, no file system has O_TMPFILE, as NFS does not
// FAULT_NO_LINKS    if set, none has hard links, as FAT does not
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// The definition that this library hides.
#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

struct Plan {
  const char* calls = nullptr;  // Null before main().
  uint64_t* counter = nullptr;
  uint64_t first = 0;
  uint64_t last = 0;
  int signal = 0;
  bool no_tmpfile = false;
  bool no_links = false;
} plan;

uint64_t number_in(const char* variable) {
  const char* text = getenv(variable);
  return text != nullptr ? strtoull(text, nullptr, 10) : 0;
}

void read_plan() {
  plan.no_tmpfile = getenv("FAULT_NO_TMPFILE") != nullptr;
  plan.no_links = getenv("FAULT_NO_LINKS") != nullptr;
  const char* counter_path = getenv("FAULT_COUNTER");
  if (counter_path == nullptr) return;
  const int fd = open(counter_path, O_RDWR);
  void* counter = mmap(nullptr, sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (counter == MAP_FAILED) abort();
  close(fd);
  plan.counter = static_cast<uint64_t*>(counter);
  plan.first = number_in("FAULT_FIRST");
  plan.last = number_in("FAULT_LAST");
  plan.signal = static_cast<int>(number_in("FAULT_SIGNAL"));
  plan.calls = getenv("FAULT_CALLS");
}

using Main = int (*)(int, char**, char**);
Main real_main = nullptr;

// Nothing fails earlier, since the CUDA runtime's constructors crash if malloc does.
int main_with_faults(int argc, char** argv, char** environment) {
  read_plan();
  return real_main(argc, argv, environment);
}

// Counts a call of this kind. If it is to fail, sets errno and returns true.
bool fails(const char* kind, int error) {
  if (plan.calls == nullptr || strcmp(plan.calls, kind) != 0) return false;
  const uint64_t number = __atomic_add_fetch(plan.counter, 1, __ATOMIC_RELAXED);
  if (number < plan.first || number > plan.last) return false;
  if (plan.signal != 0) {
    kill(getpid(), plan.signal);
    return false;
  }
  errno = error;
  return true;
}

bool change_fails(const char* kind, int error) {
  return fails("change", error) || fails(kind, error);
}

// Two things that are no failure: a signal breaks off the call, or it moves only part of the bytes.
bool is_interrupted(size_t& size) {
  if (fails("shorten", errno)) size -= size / 2;
  return fails("interrupt", EINTR);
}

// The files that give the CPU quota. It only sets the default number of threads, so a job rightly
// goes on without it.
bool describes_the_machine(int fd) {
  struct statfs system {};
  return fstatfs(fd, &system) == 0 &&
         (system.f_type == PROC_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC ||
          system.f_type == CGROUP2_SUPER_MAGIC);
}

int open_file(int base, const char* path, int flags, va_list rest) {
  const bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = nameless || (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  if (nameless && plan.no_tmpfile) {
    errno = EOPNOTSUPP;
    return -1;
  }
  return fails("open", EMFILE) ? -1 : REAL(openat)(base, path, flags, mode);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)
// NOLINTBEGIN(modernize-avoid-variadic-functions)
extern "C" {

int __libc_start_main(Main main, int argc, char** argv, void* init, void* fini, void* loader_fini,
                      void* stack_end) {
  real_main = main;
  return REAL(__libc_start_main)(main_with_faults, argc, argv, init, fini, loader_fini, stack_end);
}

// Standard error is spared, since it has to carry the message.
ssize_t write(int fd, const void* bytes, size_t size) {
  if (is_interrupted(size) || (fd != STDERR_FILENO && change_fails("write", ENOSPC))) return -1;
  return REAL(write)(fd, bytes, size);
}

int fsync(int fd) { return change_fails("fsync", EIO) ? -1 : REAL(fsync)(fd); }

// Linux gives up the descriptor even when it reports an error.
int close(int fd) {
  const int result = REAL(close)(fd);
  return fails("close", EIO) ? -1 : result;
}

int renameat(int from_base, const char* from, int to_base, const char* to) noexcept {
  return change_fails("name", ENOSPC) ? -1 : REAL(renameat)(from_base, from, to_base, to);
}

int linkat(int from_base, const char* from, int to_base, const char* to, int flags) noexcept {
  if (plan.no_links) {
    errno = EPERM;
    return -1;
  }
  return change_fails("name", ENOSPC) ? -1 : REAL(linkat)(from_base, from, to_base, to, flags);
}

int mkdir(const char* path, mode_t mode) noexcept {
  return change_fails("name", ENOSPC) ? -1 : REAL(mkdir)(path, mode);
}

int unlink(const char* path) noexcept {
  return change_fails("name", EIO) ? -1 : REAL(unlink)(path);
}

int flock(int fd, int operation) noexcept {
  return fails("interrupt", EINTR) || fails("lock", ENOLCK) ? -1 : REAL(flock)(fd, operation);
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int fd = open_file(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return fd;
}

int openat(int base, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int fd = open_file(base, path, flags, rest);
  va_end(rest);
  return fd;
}

DIR* opendir(const char* path) { return fails("open", EMFILE) ? nullptr : REAL(opendir)(path); }

ssize_t read(int fd, void* bytes, size_t size) {
  if (describes_the_machine(fd)) return REAL(read)(fd, bytes, size);
  return is_interrupted(size) || fails("read", EIO) ? -1 : REAL(read)(fd, bytes, size);
}

ssize_t pread(int fd, void* bytes, size_t size, off_t offset) {
  return is_interrupted(size) || fails("read", EIO) ? -1 : REAL(pread)(fd, bytes, size, offset);
}

dirent* readdir(DIR* directory) { return fails("list", EIO) ? nullptr : REAL(readdir)(directory); }

ssize_t getdents64(int fd, void* entries, size_t size) noexcept {
  return fails("list", EIO) ? -1 : REAL(getdents64)(fd, entries, size);
}

int stat(const char* path, struct stat* status) noexcept {
  return fails("stat", EIO) ? -1 : REAL(stat)(path, status);
}

int lstat(const char* path, struct stat* status) noexcept {
  return fails("stat", EIO) ? -1 : REAL(lstat)(path, status);
}

int fstat(int fd, struct stat* status) noexcept {
  return fails("stat", EIO) ? -1 : REAL(fstat)(fd, status);
}

int fstatat(int base, const char* path, struct stat* status, int flags) noexcept {
  return fails("stat", EIO) ? -1 : REAL(fstatat)(base, path, status, flags);
}

ssize_t readlink(const char* path, char* target, size_t size) noexcept {
  return fails("stat", EIO) ? -1 : REAL(readlink)(path, target, size);
}

off_t lseek(int fd, off_t offset, int whence) noexcept {
  return fails("seek", EIO) ? -1 : REAL(lseek)(fd, offset, whence);
}

int access(const char* path, int mode) noexcept {
  return fails("access", EIO) ? -1 : REAL(access)(path, mode);
}

int faccessat(int base, const char* path, int mode, int flags) noexcept {
  return fails("access", EIO) ? -1 : REAL(faccessat)(base, path, mode, flags);
}

ssize_t getrandom(void* bytes, size_t size, unsigned flags) {
  return is_interrupted(size) || fails("random", EIO) ? -1 : REAL(getrandom)(bytes, size, flags);
}

// Operator new, GMP, OpenSSL and zstd all come here. So may dlsym, hence glibc's own names.
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept {
  return fails("allocate", ENOMEM) ? nullptr : __libc_malloc(size);
}

void* calloc(size_t count, size_t size) noexcept {
  return fails("allocate", ENOMEM) ? nullptr : __libc_calloc(count, size);
}

void* realloc(void* block, size_t size) noexcept {
  return fails("allocate", ENOMEM) ? nullptr : __libc_realloc(block, size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return fails("allocate", ENOMEM) ? nullptr : __libc_memalign(alignment, size);
}

void* mmap(void* at, size_t size, int access, int flags, int fd, off_t offset) noexcept {
  return fails("map", ENOMEM) ? MAP_FAILED : REAL(mmap)(at, size, access, flags, fd, offset);
}

// gpusign never gives the fifth argument.
void* mremap(void* memory, size_t old_size, size_t size, int flags, ...) noexcept {
  return fails("map", ENOMEM) ? MAP_FAILED : REAL(mremap)(memory, old_size, size, flags);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                   void* argument) noexcept {
  if (fails("thread", EAGAIN)) return EAGAIN;
  return REAL(pthread_create)(thread, attributes, body, argument);
}

// Two rounds stand for 600,000 that allocate alike. Such a key opens only under this library.
int PKCS5_PBKDF2_HMAC(const char* passphrase, int passphrase_size, const uint8_t* salt,
                      int salt_size, int /*rounds*/, const void* digest, int key_size,
                      uint8_t* key) {
  return REAL(PKCS5_PBKDF2_HMAC)(passphrase, passphrase_size, salt, salt_size, 2, digest, key_size,
                                 key);
}

}  // extern "C"
// NOLINTEND(modernize-avoid-variadic-functions)
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)
