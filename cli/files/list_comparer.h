// Compares a tree with a list whose seals have been found good.
#pragma once

#include "cli/files/list_checker.h"
#include "cli/job/pipeline.h"

namespace gpusign {

// What a comparison lets pass.
struct Leniency {
  bool allows_added = false;
  bool ignores_missing = false;
};

// One path on its way to a verdict.
struct Comparison : Failure {
  ListedFile listed;  // Its path is empty if the list lacks it.
};

// Merges the list with a walk of the places where a file could have been added. Both are in order.
class ListFeed {
 public:
  // With no `selection`, the seal's roots are searched.
  ListFeed(FileJob& job, CheckedList& checked, const PathSet* selection, Leniency leniency);

  void warn_if_partial(const std::string& root_name) const;

  // The next path that gets a verdict. Its probe is wanted unless the comparison has failed.
  bool next(Probe& probe, Comparison& comparison);

  const CheckedList& list;
  const PathSet searched;
  uint64_t verdicts = 0;

 private:
  bool next_of_any(Probe& probe, Comparison& comparison);
  bool is_ignored(Probe& probe);
  [[nodiscard]] Reason judge_signature(const ListedFile& file) const;
  [[nodiscard]] Reason judge_unlisted(const Node& node) const;

  FileJob& job_;
  EntryQueue& entries_;
  const bool ignores_missing_;
  const PathSet unmatched_;
  const PathSet list_paths_;
  TreeCursor cursor_;
  Walker walker_;
  ListedFile listed_;
  Node walked_;
  bool has_listed_;
  bool has_walked_;
};

// Takes a chunk of the feed, and measures and judges each path.
class Comparer : public Worker {
 public:
  Comparer(FileJob& job, ListFeed& feed, const PathSet& selection)
      : job_(job), page_(job.new_page()), feed_(feed), selection_(selection) {}

  bool cut(Turn& turn) override;
  void work(Turn& turn) override;
  void write() override;
  void finish_write() override;

 protected:
  // Puts the verdict that has this number on the page.
  virtual void render(const std::string& path, const Comparison& comparison, uint64_t number) = 0;

  FileJob& job_;
  std::vector<Comparison> comparisons_;
  Page page_;

 private:
  ListFeed& feed_;
  const PathSet& selection_;
  std::vector<Probe> probes_;
  uint64_t verdicts_before_ = 0;
  uint64_t entries_ahead_ = 0;
};

}  // namespace gpusign
