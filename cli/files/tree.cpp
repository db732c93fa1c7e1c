#include "cli/files/tree.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "cli/terminal/diagnostics.h"
#include "formats/text/file_path.h"

namespace gpusign {
namespace {

constexpr size_t kOpenLevels = 4;
constexpr size_t kPathsPerCursor = 64;
constexpr size_t kListingBytes = size_t{64} << 10;

NodeKind kind_of(unsigned directory_type) {
  switch (directory_type) {
    case DT_UNKNOWN: return NodeKind::kUnknown;
    case DT_REG: return NodeKind::kFile;
    case DT_LNK: return NodeKind::kLink;
    case DT_DIR: return NodeKind::kDirectory;
    default: return NodeKind::kSpecial;
  }
}

}  // namespace

bool Node::fail(std::string why) {
  kind = NodeKind::kUnreadable;
  problem = std::move(why);
  return false;
}

bool Node::fail_with_errno() {
  const int error = errno;
  throw_if_exhausted("read", '"' + path + '"');
  fail(error == ENOTDIR ? "part of its path is not a directory, and links are not followed"
                        : describe_errno(error));
  if (error == ENOENT || error == ENOTDIR) kind = NodeKind::kAbsent;
  is_cut_off = error == ENOTDIR;
  return false;
}

Failure Node::failure() const {
  return {reason,
          "cannot read " + quote_path(path) + ": " +
              (kind == NodeKind::kSpecial ? "it is a FIFO, a device or a socket" : problem)};
}

int TreeCursor::enter(std::string_view directory) {
  while (!levels_.empty() && !is_within(directory, path_)) {
    levels_.pop_back();
    path_.resize(levels_.empty() ? 0 : levels_.back().path_size);
  }
  const auto deepest = [&] {
    return levels_.empty() ? root_.descriptor() : levels_.back().directory.get();
  };
  while (path_.size() < directory.size()) {
    const size_t start = path_.empty() ? 0 : path_.size() + 1;
    const std::string name(directory.substr(start, directory.find('/', start) - start));
    Descriptor next = enter_directory(deepest(), name.c_str(), root_.terms().follows_links);
    if (!next) return -1;
    path_ = directory.substr(0, start + name.size());
    if (levels_.size() == kOpenLevels) levels_.erase(levels_.begin());
    levels_.push_back({path_.size(), std::move(next)});
  }
  return deepest();
}

std::optional<TreeCursor::Place> TreeCursor::reach(Node& node) {
  if (node.path.empty()) return Place{root_.descriptor(), "."};
  const size_t slash = node.path.rfind('/');
  if (slash == std::string::npos) return Place{root_.descriptor(), node.path.c_str()};
  const int directory = enter(std::string_view(node.path).substr(0, slash));
  if (directory >= 0) return Place{directory, &node.path[slash + 1]};
  node.fail_with_errno();
  return std::nullopt;
}

void TreeCursor::look(Node& node) {
  const bool may_lead_on = node.kind == NodeKind::kLink && root_.terms().follows_links;
  struct stat status {};
  if (node.kind == NodeKind::kUnknown || may_lead_on) inspect(node, status);
}

bool TreeCursor::inspect(Node& node, struct stat& status) {
  const std::optional<Place> place = reach(node);
  if (!place) return false;
  if (fstatat(place->directory, place->name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
    return node.fail_with_errno();
  }
  if (S_ISLNK(status.st_mode) && root_.terms().follows_links) {
    node.is_followed = fstatat(place->directory, place->name, &status, 0) == 0;
    if (!node.is_followed && errno != ENOENT && errno != ENOTDIR && errno != ELOOP) {
      return node.fail_with_errno();
    }
  }
  const NodeKind kind = kind_of(IFTODT(status.st_mode));
  node.kind = kind == NodeKind::kUnknown ? NodeKind::kSpecial : kind;
  return true;
}

bool TreeCursor::open(Node& node, RootFile& file) {
  const std::optional<Place> place = reach(node);
  if (!place) return false;
  file.descriptor = open_for_reading(place->directory, place->name, root_.terms().follows_links);
  if (!file.descriptor || fstat(file.descriptor.get(), &file.status) != 0) {
    return errno == ELOOP ? node.fail(kChangedWhileRead) : node.fail_with_errno();
  }
  if (root_.passphrase_file == FileIdentity{file.status.st_dev, file.status.st_ino}) {
    return node.fail("it holds the passphrase");
  }
  return S_ISREG(file.status.st_mode) || node.fail(kChangedWhileRead);
}

bool TreeCursor::read_link(Node& node, std::string& target) {
  const std::optional<Place> place = reach(node);
  if (!place) return false;
  std::array<char, PATH_MAX> text;
  const ssize_t size = readlinkat(place->directory, place->name, text.data(), text.size());
  if (size < 0) return errno == EINVAL ? node.fail(kChangedWhileRead) : node.fail_with_errno();
  target.assign(text.data(), size);
  return target.size() < text.size() || node.fail("the link's target is too long");
}

bool TreeCursor::list(Node& node, std::vector<DirectoryEntry>& sorted) {
  const std::optional<Place> place = reach(node);
  if (!place) return false;
  const int flags =
      O_RDONLY | O_DIRECTORY | O_CLOEXEC | (root_.terms().follows_links ? 0 : O_NOFOLLOW);
  const Descriptor directory(openat(place->directory, place->name, flags));
  if (!directory) return node.fail_with_errno();

  alignas(dirent64) std::array<char, kListingBytes> listing;
  while (const ssize_t size = getdents64(directory.get(), listing.data(), listing.size())) {
    if (size < 0 && errno != EINTR) return node.fail_with_errno();
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&listing[at]);
      const std::string_view name = &listing[at + offsetof(dirent64, d_name)];
      if (name != "." && name != "..") {
        sorted.push_back({std::string(name), kind_of(entry->d_type)});
      }
      at += entry->d_reclen;
    }
  }
  std::ranges::sort(sorted, {}, &DirectoryEntry::name);
  // A directory that changes while it is listed may give a name twice.
  sorted.erase(std::ranges::unique(sorted, {}, &DirectoryEntry::name).begin(), sorted.end());
  return true;
}

void for_each_path(const Tree& root, WorkerPool& pool, size_t count,
                   const std::function<void(TreeCursor&, size_t)>& body) {
  const size_t slice = std::clamp<size_t>(count / pool.threads(), 1, kPathsPerCursor);
  pool.for_each((count + slice - 1) / slice, [&](size_t step) {
    TreeCursor cursor(root);
    for (size_t i = step * slice; i < std::min(count, (step + 1) * slice); ++i) body(cursor, i);
  });
}

std::string quote_path(std::string_view path) { return '"' + printable(shown_path(path)) + '"'; }

}  // namespace gpusign
