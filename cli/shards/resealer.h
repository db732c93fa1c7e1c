// Seals the shards of a file list as a whole.
//
// Each shard has signed its place in the job and the digest of its entries. The seal is made only
// over entries that match those, so merging puts the key to nothing that it had not signed.
#pragma once

#include "cli/files/seals.h"
#include "cli/job/job.h"
#include "cli/shards/shard_reader.h"

namespace gpusign {

// A refusal throws UsageError.
class Resealer {
 public:
  // Whether the shards hold a list. Those of --detached without -o hold none.
  static bool is_needed(std::span<const ShardFile> shards);

  // Takes the key from `given`, which has one or none, and else from the keyring.
  Resealer(std::span<const ShardFile> shards, const Keyring& keyring,
           const std::vector<std::string>& given);

  [[nodiscard]] const KeySet& keys() const { return keys_; }

  // Refuses from now on an entry for this file, which the merge would replace.
  void protect(const std::string& output);

  // The steps of a merge, in order. The middle two are repeated for each shard.
  void check_signatures(Job& job);
  void add(const ShardFile& shard, std::span<const Member> entry);
  void end(const ShardFile& shard);
  // The last line.
  std::string seal(Job& job);

 private:
  struct Replaced {
    std::string name;
    std::string real_path;
    uint64_t size;
  };

  void refuse_replacing_entry() const;

  const std::span<const ShardFile> shards_;
  const KeySet keys_;
  const KnownKey& key_;

  std::vector<Replaced> replaced_;
  Seal whole_;
  EntrySum all_entries_;
  EntrySum shard_entries_;
  FileSetLine line_;
  std::vector<Seal> earlier_seals_;  // Those that --add-seal has passed on.
};

}  // namespace gpusign
