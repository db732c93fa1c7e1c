// Checks that some files are all the shards of one job.
#include <algorithm>

#include "cli/job/pipeline.h"
#include "cli/shards/division.h"
#include "cli/shards/shard_reader.h"
#include "cli/shards/shard_writer.h"

namespace gpusign {
namespace {

constexpr size_t kMaxMissingNamed = 20;

class Examiner : public Worker {
 public:
  Examiner(std::span<Input>& waiting, std::vector<ShardFile>& shards)
      : waiting_(waiting), shards_(shards) {}

  bool cut(Turn& /*turn*/) override {
    if (waiting_.empty()) return false;
    input_ = &waiting_.front();
    waiting_ = waiting_.subspan(1);
    return true;
  }

  // A refusal waits for its turn, so that the same shard is named every time.
  void work(Turn& /*turn*/) override {
    try {
      shard_ = examine_shard(*input_);
    } catch (const UsageError&) {
      refusal_ = std::current_exception();
    }
  }

  void write() override {
    if (refusal_) std::rethrow_exception(refusal_);
    shards_.push_back(std::move(shard_));
  }

 private:
  std::span<Input>& waiting_;
  std::vector<ShardFile>& shards_;
  Input* input_ = nullptr;
  ShardFile shard_;
  std::exception_ptr refusal_;
};

auto job_of(const ShardNote& note) {
  return std::tie(note.command, note.count, note.options, note.keys, note.input);
}

// The odd one out is the one to name, so the job is that of most shards.
const ShardFile& most_usual(std::span<const ShardFile> shards) {
  std::map<decltype(job_of(shards.front().note)), size_t> votes;
  for (const ShardFile& shard : shards) ++votes[job_of(shard.note)];
  return *std::ranges::max_element(
      shards, {}, [&](const ShardFile& shard) { return votes[job_of(shard.note)]; });
}

// How `note` is of another job than `usual`, or nothing.
std::string difference(const ShardNote& note, const ShardNote& usual) {
  const auto options = [](const ShardNote& of) { return of.options.empty() ? "none" : of.options; };
  if (note.command != usual.command) return "it is from " + note.command + ", not " + usual.command;
  if (note.count != usual.count) {
    return "it is one of " + std::to_string(note.count) + ", not of " + std::to_string(usual.count);
  }
  if (note.options != usual.options) {
    return "its options are " + options(note) + ", not " + options(usual);
  }
  if (note.keys != usual.keys) {
    return note.command == "verify-certs" ? "it had other --ca, --untrusted or --crl files"
                                          : "it had other keys";
  }
  const bool both_piped = !note.piped.empty() && !usual.piped.empty();
  return note.input != usual.input || (both_piped && note.piped != usual.piped)
             ? "it had other input"
             : "";
}

void refuse_foreign(std::span<const ShardFile> shards, const ShardFile& usual) {
  for (const ShardFile& shard : shards) {
    const std::string how = difference(shard.note, usual.note);
    if (how.empty()) continue;
    throw UsageError(shard.label() + " is from another job than " + usual.label() + ": " + how +
                     "; leave it out, or run it again as that one was run");
  }
}

// A failure that all have met must also be in someone's counts, as it is in the whole job's.
void refuse_failed(std::span<const ShardFile> shards) {
  const auto failed = std::ranges::find_if(
      shards, [](const ShardFile& shard) { return !shard.note.failure.empty(); });
  if (failed == shards.end()) return;
  const auto is_alike = [&](const ShardFile& shard) {
    return shard.note.failure == failed->note.failure;
  };
  const auto counts_one = [](const ShardFile& shard) {
    return shard.tally.exit_status() != Exit::kOk;
  };
  if (std::ranges::all_of(shards, is_alike) && std::ranges::any_of(shards, counts_one)) return;
  throw UsageError(failed->label() + " failed where others did not: " + failed->note.failure +
                   "; mend the cause and run that shard again, or run the job whole");
}

// Ends the copying of a stream as soon as it cannot be a shard.
void read_as_shard(const Input& input, int fd, const Tap& copy) {
  Reader reader(fd, {}, copy);
  Input seen = input;
  seen.format = reader.format();
  for_each_record(seen, reader, [](std::vector<Member>& /*members*/) {});
}

void refuse_repeated(std::span<const ShardFile> sorted) {
  const auto same = std::ranges::adjacent_find(
      sorted, {}, [](const ShardFile& shard) { return shard.note.index; });
  if (same == sorted.end()) return;
  throw UsageError(name_of_shard(same->note) + " is repeated, in " + same->input->name + " and " +
                   std::next(same)->input->name + "; give each shard once");
}

void refuse_missing(std::span<const ShardFile> sorted) {
  const uint64_t count = sorted.front().note.count;
  const uint64_t missing = count - sorted.size();
  if (missing == 0) return;
  std::string list;
  for (uint64_t index = 1, named = 0; index <= count && named < kMaxMissingNamed; ++index) {
    if (!sorted.empty() && sorted.front().note.index == index) {
      sorted = sorted.subspan(1);
    } else {
      list += (named++ == 0 ? "" : ", ") + std::to_string(index) + '/' + std::to_string(count);
    }
  }
  if (missing == 1) {
    throw UsageError("shard " + list + " is missing; run the job with --shard " + list +
                     ", and give that output too");
  }
  if (missing > kMaxMissingNamed) {
    list += " and " + std::to_string(missing - kMaxMissingNamed) + " more";
  }
  throw UsageError("shards " + list +
                   " are missing; run each with --shard, and give their outputs too");
}

}  // namespace

std::vector<ShardFile> gather_shards(std::span<Input> inputs, unsigned workers) {
  hold_streams(inputs, read_as_shard);
  std::vector<ShardFile> shards;
  run_pipeline<Examiner>(workers, inputs, shards);

  refuse_foreign(shards, most_usual(shards));
  const auto piped = std::ranges::find_if(
      shards, [](const ShardFile& shard) { return !shard.note.piped.empty(); });
  if (piped != shards.end()) refuse_foreign(shards, *piped);

  std::ranges::sort(
      shards, {}, [](const ShardFile& shard) { return std::pair(shard.note.index, shard.input); });
  refuse_repeated(shards);
  refuse_missing(shards);
  refuse_failed(shards);
  return shards;
}

}  // namespace gpusign
