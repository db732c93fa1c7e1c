#include "cli/shards/resealer.h"

#include "cli/files/list_signer.h"
#include "cli/job/batch_builder.h"
#include "formats/text/file_path.h"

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
    return shard.list || shard.lines != 0 || shard.note.options != "--detached";
  });
}

Resealer::Resealer(std::span<const ShardFile> shards, const Keyring& keyring,
                   const std::vector<std::string>& given)
    : shards_(shards),
      keys_(keyring, {choose_key(shards.front(), keyring, given)}, Need::kSecret),
      key_(*keys_.given().front()),
      whole_{seal_of(shards.front()).per_file, {}, 0, {}},
      all_statements_(hash_for(*key_.key.algorithm)),
      shard_statements_(all_statements_.hash()) {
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
    if (file.size != line_.content.size || !file.real_path.ends_with('/' + line_.path)) continue;
    throw UsageError("refusing to write to " + file.name + ": the shards signed it, as " +
                     quote_path(line_.path) +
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
  }
}

void Resealer::add(const ShardFile& shard, std::span<const Member> entry) {
  try {
    parse_file_set_line(entry, line_);
  } catch (const BadObject& bad) {
    refuse(shard, "has a line that is no entry: " + bad.detail);
  }
  if (line_.seal || !path_precedes(last_path_, line_.path)) {
    refuse(shard, "has a line out of place");
  }
  refuse_replacing_entry();
  last_path_ = line_.path;
  text_.clear();
  append_entry_statement(text_, line_.path, line_.content);
  all_statements_.update(as_bytes(text_));
  shard_statements_.update(as_bytes(text_));
  ++whole_.count;
}

void Resealer::end(const ShardFile& shard) {
  const Seal& part = seal_of(shard);
  if (part.count != shard.lines || part.entries != shard_statements_.finish()) {
    refuse(shard, "does not have the entries that it signed");
  }
  shard_statements_ = Hasher(all_statements_.hash());
  whole_.roots.insert(whole_.roots.end(), part.roots.begin(), part.roots.end());
}

std::string Resealer::seal(Job& job) {
  whole_.entries = all_statements_.finish();
  return sign_seal(key_, whole_, seal_statement(whole_), job);
}

}  // namespace gpusign
