#include "cli/shards/resealer.h"

#include "cli/files/list_signer.h"
#include "cli/job/batch_builder.h"

namespace gpusign {
namespace {

[[noreturn]] void refuse(const ShardFile& shard, const std::string& problem) {
  throw UsageError(shard.label() + ' ' + problem + ", so nothing was sealed; run that shard again");
}

const FileSetLine& voucher_of(const ShardFile& shard) {
  if (!shard.list) refuse(shard, "has no signature");
  return *shard.list;
}

const Seal& seal_of(const ShardFile& shard) {
  const std::optional<Seal>& seal = voucher_of(shard).seal;
  if (!seal) refuse(shard, "has no signature");
  return *seal;
}

std::string choose_key(const ShardFile& shard, const Keyring& keyring,
                       const std::vector<std::string>& given) {
  if (!given.empty()) return given.front();
  const std::string& fingerprint = voucher_of(shard).key;
  // Anything else could be taken for a file's name.
  if (!is_fingerprint(fingerprint)) refuse(shard, "names no key");
  if (!keyring.find(fingerprint, Need::kPublic)) {
    throw UsageError("the keyring has no key " + fingerprint +
                     ", which signed the shards and must seal them; give it with -k");
  }
  return fingerprint;
}

}  // namespace

bool Resealer::is_needed(std::span<const ShardFile> shards) {
  return std::ranges::any_of(shards, [](const ShardFile& shard) {
    const std::string& options = shard.note.options;
    return shard.list || shard.lines != 0 ||
           (options != "--detached" && !options.starts_with("--detached --suffix "));
  });
}

Resealer::Resealer(std::span<const ShardFile> shards, const Keyring& keyring,
                   const std::vector<std::string>& given)
    : shards_(shards),
      keys_(keyring, {choose_key(shards.front(), keyring, given)}, Need::kSecret),
      key_(*keys_.given().front()),
      whole_(seal_of(shards.front())) {
  const std::string& signer = voucher_of(shards.front()).key;
  if (signer != key_.key.fingerprint) {
    throw UsageError("the shards were signed by the key " + signer +
                     ", and only that may seal them; give it with -k");
  }
}

void Resealer::protect(const std::string& output) {
  if (output.empty() || output == "-") return;
  if (const std::optional<struct stat> status = status_of(output)) {
    replaced_.push_back({output, real_name(output), static_cast<uint64_t>(status->st_size)});
  }
}

// The tree's root is unknown here, so a file is recognised by the end of its path and its size.
void Resealer::refuse_replacing_entry() const {
  for (const Replaced& file : replaced_) {
    const Entry& entry = line_.entry;
    if (file.size != entry.content.size.value_or(file.size) ||
        !file.real_path.ends_with('/' + entry.path))
      continue;
    throw UsageError("refusing to write to " + file.name + ": the shards signed it, as " +
                     quote_path(entry.path) +
                     "; choose another name, or remove it and run the shards again");
  }
}

void Resealer::check_signatures(Job& job) {
  BatchBuilder batch;
  for (const ShardFile& shard : shards_) {
    batch.clear();
    batch.add_item(key_, shard_statement(shard.head, seal_of(shard)), voucher_of(shard).signature);
    batch.process(job.engine.get(), job.summary.tally);
    if (batch.items.front().status != Status::kOk) refuse(shard, "has a bad signature");
    const Seal& part = seal_of(shard);
    if (part.version != whole_.version || part.per_file != whole_.per_file ||
        part.hash != whole_.hash || part.terms != whole_.terms) {
      refuse(shard,
             "has another digest, label, serial or other terms than " + shards_.front().label());
    }
  }
}

void Resealer::add(const ShardFile& shard, std::span<const Member> entry) {
  try {
    parse_file_set_line(entry, line_);
  } catch (const BadObject& bad) {
    refuse(shard, "has a line that is no entry: " + bad.detail);
  }
  if (line_.seal) {
    earlier_seals_.push_back(*line_.seal);
    if (earlier_seals_.size() == kMaxSeals) refuse(shard, "has too many seals");
    return;
  }
  if (!earlier_seals_.empty() || !all_entries_.add(line_.entry))
    refuse(shard, "has a line out of place");
  refuse_replacing_entry();
  shard_entries_.add(line_.entry);
}

void Resealer::end(const ShardFile& shard) {
  if (!shard_entries_.difference(seal_of(shard)).empty()) {
    refuse(shard, "does not have the entries that it signed");
  }
  shard_entries_ = EntrySum();
}

// The first shard has the roots.
std::string Resealer::seal(Job& job) {
  all_entries_.put_into(whole_);
  for (const Seal& earlier : earlier_seals_) {
    if (whole_.version == 1 || !earlier.agrees_with(whole_) ||
        !all_entries_.difference(earlier).empty()) {
      throw UsageError("the shards hold a seal of another list, so nothing was sealed");
    }
  }
  return sign_seal(key_, whole_, seal_statement(whole_), job);
}

}  // namespace gpusign
