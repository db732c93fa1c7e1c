#include "cli/certs/bundle_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

namespace gpusign::certs {
namespace {

Fault failure(const std::string& path) {
  throw_if_exhausted("read", path);
  return {Fault::kUnreadable, "cannot read it: " + describe_errno(errno)};
}

Input file_at(const std::string& path, std::optional<Fault> fault) {
  Input file;
  file.path = file.name = path;
  file.fault = std::move(fault);
  return file;
}

}  // namespace

std::string locate(std::string_view name, std::optional<uint64_t> line, uint64_t earlier_lines) {
  return std::string(name) + (line ? ':' + std::to_string(earlier_lines + *line + 1) : "");
}

FileWalk::FileWalk(const Job& job, std::span<const Input> inputs)
    : outputs_(job.outputs),
      inputs_(inputs),
      reports_empty_(inputs.size() > 1 && !job.options.allow_empty),
      threads_(job.options.threads) {
  for (const Input& input : inputs) input_bytes_ += input.size;
  for (const std::string& name : outputs_.temporary_names()) {
    if (const std::optional<FileIdentity> file = identity_of(name)) temporaries_.push_back(*file);
  }
}

uint64_t FileWalk::bytes_left() const {
  uint64_t bytes = input_bytes_;
  for (const Directory& directory : directories_) bytes += directory.names.size() * last_size_;
  return bytes;
}

std::optional<Input> FileWalk::next() {
  const Input* entered = nullptr;
  std::optional<Input> file;
  while (!file) {
    if (!directories_.empty() && directories_.back().names.empty()) {
      directories_.pop_back();
    } else if (!directories_.empty()) {
      const std::string path = directories_.back().prefix + directories_.back().names.back();
      directories_.back().names.pop_back();
      file = visit(path);
    } else if (entered != nullptr && reports_empty_) {
      return file_at(entered->path, Fault{Fault::kMalformed, "the directory holds no file"});
    } else if (inputs_.empty()) {
      break;
    } else {
      entered = &inputs_.front();
      inputs_ = inputs_.subspan(1);
      input_bytes_ -= entered->size;
      file = entered->is_directory ? enter(entered->path) : *entered;
    }
  }
  return file;
}

std::optional<Input> FileWalk::visit(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return file_at(path, failure(path));
  if (S_ISDIR(status.st_mode)) return enter(path);
  if (S_ISLNK(status.st_mode) && stat(path.c_str(), &status) != 0) {
    return file_at(path, failure(path));
  }
  if (!S_ISREG(status.st_mode)) {
    return file_at(path, Fault{Fault::kUnreadable, S_ISDIR(status.st_mode)
                                                       ? "a link to a directory is not followed"
                                                       : "it is not a regular file"});
  }
  const FileIdentity identity{status.st_dev, status.st_ino};
  if (std::ranges::count(temporaries_, identity) != 0) return std::nullopt;
  if (outputs_.replace(identity)) {
    throw UsageError("refusing to write to " + path + ": it is also in an input directory");
  }
  Input file = file_at(path, std::nullopt);
  file.threads = threads_;
  file.identity = identity;
  file.size = last_size_ = status.st_size;
  return file;
}

// Gives a file only to report a failure.
std::optional<Input> FileWalk::enter(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(path.c_str()), closedir);
  if (!stream) return file_at(path, failure(path));
  Directory directory{path.ends_with('/') ? path : path + '/', {}};
  while (true) {
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") directory.names.emplace_back(name);
  }
  if (errno != 0) return file_at(path, failure(path));
  std::sort(directory.names.rbegin(), directory.names.rend());
  directories_.push_back(std::move(directory));
  return std::nullopt;
}

Descriptor open_bundle(const Input& file) {
  // What was a regular file may since have become a FIFO, and must not block the run.
  return try_to_open(file, file.is_stream() ? 0 : O_NONBLOCK);
}

OpenBundle::OpenBundle(const Input& file, size_t max_object_bytes) : fault_(file.fault) {
  if (fault_) return;
  descriptor_ = open_bundle(file);
  if (descriptor_) {
    cutter_.emplace(descriptor_.get(), max_object_bytes, file.part, file.threads);
    return;
  }
  fault_ = failure(file.name);
}

void OpenBundle::take_no_records() {
  if (cutter_) cutter_->take_no_records();
}

bool OpenBundle::cut(x509::BundlePiece& piece, size_t target_bytes) {
  if (cutter_) return cutter_->cut(piece, target_bytes);
  if (!fault_) return false;
  piece.clear();
  piece.format = x509::Format::kDer;  // It has no lines.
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
