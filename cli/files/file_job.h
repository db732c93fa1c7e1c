// What the commands on files share: the root, the keys, and which paths are theirs to do.
#pragma once

#include "cli/files/verity_digests.h"
#include "cli/files/walker.h"
#include "cli/job/job.h"
#include "cli/job/options.h"

namespace gpusign {

class FileJob;
struct CheckedList;

// A run of neighbours in the order of a list. The default holds every path.
struct PathRange {
  [[nodiscard]] bool contains(std::string_view path) const;
  // Of ranges that divide a list, this holds for just one, and those after it are empty.
  [[nodiscard]] bool reaches_end() const { return begin && !end; }

  // The first path of the range. No value means a place after every path.
  std::optional<std::string> begin = "";
  std::optional<std::string> end;
  std::optional<uint64_t> size;  // Roughly, if it is known.
  // FILE.sig is being written beside each file, perhaps by others too. Temporary names are then
  // passed over, and signature files do not count towards `size`.
  bool signs_in_place = false;
};

// What a list that is read must be, beside whole and sealed.
struct ListDemands {
  // How many distinct trusted keys must have sealed it. By default one.
  std::optional<size_t> threshold;
  std::string_view key_option = "-k";  // The one that gives such keys.
  std::string label;                   // Empty for any.
  std::optional<uint64_t> least_serial;
  std::optional<int64_t> time;  // At which it must not have expired.
  bool may_follow_links = false;
  // What is kept of the entries: also their lines; or those outside the selection, in the place of
  // those inside, and with their own signatures unchecked.
  bool keeps_lines = false;
  bool keeps_others = false;
};

// Which of the named paths a job does, and how it ends its list. This class does them all.
class FileSelection {
 public:
  virtual ~FileSelection() = default;

  // A job begins by calling one of these three, which may narrow its range.
  virtual void choose_in_tree(const PathSet& /*named*/, bool /*detached*/) {}
  virtual void choose_in_list(const PathSet& /*named*/) {}
  virtual void choose_in_sums(std::span<const Entry> /*sorted*/) {}

  // The job is about to walk `paths`, or has met a node there that may hide others.
  virtual void before_walk(const PathSet& /*paths*/) {}
  virtual void on_unreadable(const Node& /*node*/) {}

  // Whether errors that belong to no path of the tree are this job's to count.
  [[nodiscard]] virtual bool counts_outsiders() const { return true; }

  // Whether the verdicts on a list that has flaws are this job's to give. It may complete `list`.
  virtual bool condemns(CheckedList& /*list*/, const PathSet& /*named*/) { return true; }

  // Whether it has dealt with the seal, so that the job is not to write one.
  virtual bool takes_seal(const Seal& /*seal*/) { return false; }
};

class FileJob : public Job {
 public:
  // `lists` are the files that the command reads.
  FileJob(const JobKind& job_kind, const JobOptions& given, const Keyring& keyring,
          std::vector<Input> lists, KeySet& key_set, const std::string& root_directory);

  // Where the output and the report lie in the tree, under any name that they will have.
  [[nodiscard]] bool is_output(std::string_view path) const { return output_paths.contains(path); }

  // The path in the tree of a file named on the command line. "-" stands for `standard`.
  [[nodiscard]] std::optional<std::string> locate(const std::string& name,
                                                  const char* standard) const;

  // Where the list that the job reads lies in the tree: by its name, and by where that leads.
  [[nodiscard]] PathSet paths_of_list() const;

  // The one key of a job that signs.
  [[nodiscard]] const KnownKey& signer() const { return *keys->given().front(); }

  Walker walk(const PathSet& named);

  // FILE.sig is the scheme's own signature over a file's raw content, for other tools to check.
  [[nodiscard]] bool is_signature_name(std::string_view path) const;

  // Notes the links that lead outside the named paths, in the order of the output.
  void count_outward_links(std::span<const Probe> probes);
  void warn_of_outward_links() const;

  KeySet* trusted;  // For a list that is read.
  ListDemands demands;
  std::string suffix = ".sig";  // Of a detached signature.
  Tree root;
  VerityDigests verity{root, engine, options};
  PathSet output_paths;
  PathRange range;  // The paths that are this job's to do.
  std::unique_ptr<FileSelection> selection = std::make_unique<FileSelection>();

 private:
  uint64_t outward_links_ = 0;
  std::string first_outward_link_;
};

// Chunks of paths end at this many bytes, so that long paths take no more memory than short ones.
inline constexpr size_t kMaxChunkPathBytes = size_t{1} << 20;

// Cuts a walk into chunks of the paths that a job has to do.
class PathFeed {
 public:
  using Filter = std::function<bool(const std::string& path)>;

  // A chunk is large enough to fill a GPU beside the others, unless its signatures are long.
  PathFeed(FileJob& job, const PathSet& named, size_t most_paths, Filter is_own);

  // Replaces `nodes`, and sets the page's progress. Returns a guess at how many paths follow.
  uint64_t cut(std::vector<Node>& nodes, Page& page);

  [[nodiscard]] size_t most_paths() const { return most_paths_; }
  [[nodiscard]] uint64_t taken() const { return taken_; }

  Walker walker;

 private:
  const FileJob& job_;
  size_t most_paths_;
  const Filter is_own_;
  uint64_t taken_ = 0;
};

inline double fraction_done(uint64_t done, uint64_t ahead) {
  return static_cast<double>(done) / static_cast<double>(std::max<uint64_t>(done + ahead, 1));
}

void add_file_verdict(Page& page, std::string_view path, uint64_t number, const Failure& failure);

}  // namespace gpusign
