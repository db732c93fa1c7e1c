#include "cli/certs/bundle_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "cli/terminal/diagnostics.h"
#include "formats/shard/note.h"

namespace gpusign::certs {
namespace {

Fault failure(const std::string& path) {
  throw_if_exhausted("read", path);
  return {Fault::kUnreadable, "cannot read it: " + describe_errno(errno)};
}

BundleFile faulty(const std::string& path, Fault fault) {
  return {path, path, 0, std::move(fault)};
}

}  // namespace

std::string locate(std::string_view name, std::optional<uint64_t> line, uint64_t earlier_lines) {
  return std::string(name) + (line ? ':' + std::to_string(earlier_lines + *line + 1) : "");
}

FileWalk::FileWalk(std::span<const Input> inputs, const Outputs& outputs, bool allow_empty,
                   const std::optional<Division>& division)
    : inputs_(inputs),
      outputs_(outputs),
      reports_empty_(inputs.size() > 1 && !allow_empty),
      division_(division) {
  for (const Input& input : inputs) input_bytes_ += input.size;
}

uint64_t FileWalk::bytes_left() const {
  if (division_) return division_->weight() - weight_given_;
  uint64_t bytes = input_bytes_;
  for (const Directory& directory : directories_) bytes += directory.names.size() * last_size_;
  return bytes;
}

std::optional<BundleFile> FileWalk::next() {
  if (!division_) return next_of_all();
  Division& division = *division_;
  while (std::optional<BundleFile> file = next_of_all()) {
    // A file that cannot be read gets one verdict, so it must not be divided.
    if (!file->fault && !file->held &&
        faccessat(AT_FDCWD, file->path.c_str(), R_OK, AT_EACCESS) != 0) {
      file = faulty(file->path, failure(file->path));
    }
    if (file->fault && first_fault_.empty()) first_fault_ = file->name + ": " + file->fault->detail;
    sizes_ = chain_line(sizes_, std::to_string(file->size.value_or(0)));
    const std::optional<FilePart> part = division.next(file->size.value_or(0));
    if (!part) continue;
    file->part = *part;
    weight_given_ += part->end - part->begin;
    return file;
  }
  return std::nullopt;
}

void FileWalk::expect_same_as(const FileWalk& other) const {
  if (sizes_ == other.sizes_) return;
  const std::string& fault = first_fault_.empty() ? other.first_fault_ : first_fault_;
  throw UsageError("the input changed while it was divided" + (fault.empty() ? "" : "; " + fault));
}

std::optional<BundleFile> FileWalk::next_of_all() {
  std::optional<BundleFile> file;
  while (!file && !(directories_.empty() && inputs_.empty() && barren_ == nullptr)) {
    if (directories_.empty() && barren_ != nullptr) {
      file = faulty(barren_->path, {Fault::kMalformed, "the directory holds no file"});
    } else if (directories_.empty()) {
      if (inputs_.front().is_directory && reports_empty_) barren_ = &inputs_.front();
      file = visit(inputs_.front());
      inputs_ = inputs_.subspan(1);
    } else if (Directory& directory = directories_.back(); directory.names.empty()) {
      directories_.pop_back();
    } else {
      const std::string path = directory.prefix + directory.names.back();
      directory.names.pop_back();
      file = visit(path);
    }
  }
  barren_ = nullptr;
  return file;
}

std::optional<BundleFile> FileWalk::visit(const Input& input) {
  input_bytes_ -= input.size;
  if (input.is_directory) return enter(input.path);
  return BundleFile{input.path,
                    input.name,
                    input.identity || input.held ? std::optional(input.size) : std::nullopt,
                    {},
                    input.held};
}

std::optional<BundleFile> FileWalk::visit(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return faulty(path, failure(path));
  if (S_ISDIR(status.st_mode)) return enter(path);
  if (S_ISLNK(status.st_mode) && stat(path.c_str(), &status) != 0) {
    return faulty(path, failure(path));
  }
  if (!S_ISREG(status.st_mode)) {
    return faulty(
        path, {Fault::kUnreadable, S_ISDIR(status.st_mode) ? "a link to a directory is not followed"
                                                           : "it is not a regular file"});
  }
  const auto is_among = [&](std::span<const FileIdentity> files) {
    return std::count(files.begin(), files.end(), FileIdentity{status.st_dev, status.st_ino}) != 0;
  };
  if (is_among(outputs_.temporaries)) return std::nullopt;
  if (is_among(outputs_.targets)) {
    throw UsageError("refusing to write to " + path + ": it is also in an input directory");
  }
  last_size_ = status.st_size;
  return BundleFile{path, path, last_size_, {}};
}

// Gives a file only to report a failure.
std::optional<BundleFile> FileWalk::enter(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(path.c_str()), closedir);
  if (!stream) return faulty(path, failure(path));
  Directory directory{path.ends_with('/') ? path : path + '/', {}};
  while (true) {
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") directory.names.emplace_back(name);
  }
  if (errno != 0) return faulty(path, failure(path));
  std::sort(directory.names.rbegin(), directory.names.rend());
  directories_.push_back(std::move(directory));
  return std::nullopt;
}

Descriptor open_bundle(const BundleFile& file) {
  // What was a regular file may since have become a FIFO, and must not block the run.
  return open_to_read(file.path, file.held.get(), file.size ? O_NONBLOCK : 0);
}

OpenBundle::OpenBundle(const BundleFile& file, size_t max_object_bytes) : fault_(file.fault) {
  if (fault_) return;
  descriptor_ = open_bundle(file);
  if (descriptor_) {
    cutter_.emplace(descriptor_.get(), max_object_bytes, file.part);
    return;
  }
  fault_ = failure(file.name);
}

bool OpenBundle::cut(x509::BundlePiece& piece, size_t target_bytes) {
  if (cutter_) return cutter_->cut(piece, target_bytes);
  if (!fault_) return false;
  piece.bytes.clear();
  piece.deferred.reset();
  piece.is_der = true;  // It has no lines.
  piece.lines_passed = 0;
  piece.fault = std::exchange(fault_, std::nullopt);
  return true;
}

void OpenBundle::cancel() {
  if (cutter_) cutter_->cancel();
}

std::optional<uint64_t> OpenBundle::bytes_left() const {
  return cutter_ ? cutter_->bytes_left() : 0;
}

}  // namespace gpusign::certs
