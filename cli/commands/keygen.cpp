// gpusign keygen: makes keys on the CPU, or finds that the keyring has them already.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "cli/commands/commands.h"
#include "cli/keys/key_cipher.h"
#include "cli/keys/keyring.h"
#include "cli/keys/leaf_supply.h"
#include "cli/output/output_file.h"
#include "cli/system/descriptor.h"
#include "cli/terminal/diagnostics.h"
#include "gpu/api/random_streams.h"

namespace gpusign {
namespace {

struct KeygenOptions {
  std::string name;
  std::string algorithm = "falcon-512";
  size_t count = 0;  // 0 for the one key NAME.
  SecretBytes seed;  // Empty, or kSeedBytes.
  bool encrypt = false;
  bool allow_research = false;
  unsigned threads = 1;
  bool quiet = false;
};

constexpr size_t kMaxKeyCount = 100'000'000;
// Keys are listed in order after each round, so memory does not grow with the count.
constexpr size_t kKeysPerThreadAndRound = 64;
// The disk takes longer over a key than ML-DSA does, so a thread stores a group of them at once.
constexpr size_t kMaxGroupKeys = 16;

// Groups are small enough to give every thread work, and to leave it descriptors.
size_t group_size(size_t total, size_t threads) {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return 1;
  const size_t share = std::min<size_t>(total, files.rlim_cur) / 4 / threads;
  return std::clamp<size_t>(share, 1, kMaxGroupKeys);
}

class KeyMaker {
 public:
  KeyMaker(const KeygenOptions& options, const Keyring& keyring, WorkerPool& pool)
      : options_(options),
        pool_(pool),
        algorithm_(algorithm_named(options.algorithm)),
        keyring_(keyring) {
    // Also to reuse a key, or a script would work only where the key is already made.
    check_research(algorithm_, options.allow_research);
    if (algorithm_.stateful() && !options.seed.empty()) {
      throw UsageError("--seed would let the key be made twice: " + why_no_copy(algorithm_));
    }
    if (algorithm_.composite != nullptr && !options.seed.empty()) {
      throw UsageError("no seed gives a composite key, whose classical half libcrypto makes");
    }
  }

  [[nodiscard]] bool stateful() const { return algorithm_.stateful(); }

  // `number` counts from 1.
  [[nodiscard]] std::string name_of(size_t number) const {
    return options_.count == 0 ? options_.name : options_.name + '-' + std::to_string(number);
  }

  // Gives each of `lines` the summary of a key, counting from `first`. Thread-safe.
  void make_or_reuse(size_t first, std::span<std::string> lines) {
    const auto reuse = [&](const Key& key, size_t place) {
      check_reusable(key, first + place);
      keyring_.restore_public_file(key);
      if (stateful()) check_companions(key);
      lines[place] = summary_line(key);
    };
    std::vector<Key> keys;
    std::vector<size_t> places;
    for (size_t place = 0; place < lines.size(); ++place) {
      if (const auto earlier = find(name_of(first + place))) {
        reuse(*earlier, place);
      } else {
        keys.push_back(generate(first + place));
        places.push_back(place);
      }
    }

    // Another process may take a name first. Its key is then reused like any other.
    const std::vector<std::optional<Key>> earlier = keyring_.add(keys);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (const std::optional<Key>& holder = earlier[i]) {
        reuse(*holder, places[i]);
      } else {
        lines[places[i]] = summary_line(keys[i]);
        ++made_;
      }
    }
  }

  [[nodiscard]] std::string summary(size_t total) const {
    const size_t reused = total - made_;
    std::string text = made_ != 0 ? "made " + std::to_string(made_) : "";
    if (made_ != 0 && reused != 0) text += " and ";
    if (reused != 0) text += "reused " + std::to_string(reused);
    return text + ' ' + std::string(algorithm_.name) + (total == 1 ? " key in " : " keys in ") +
           keyring_.directory();
  }

 private:
  // Reuse takes no passphrase, unless the caller has offered one.
  [[nodiscard]] std::optional<Key> find(const std::string& name) const {
    const bool leave_shut = !options_.encrypt && keyring_.is_encrypted(name);
    return keyring_.load(name, leave_shut ? Need::kPublic : Need::kSecret);
  }

  [[nodiscard]] Key generate(size_t number) const {
    Key key = stateful() ? generate_stateful() : generate_stateless(number);
    key.name = name_of(number);
    key.encrypted = options_.encrypt;
    return key;
  }

  [[nodiscard]] Key generate_stateful() const {
    TreeKey made = generate_tree_key(algorithm_, pool_);
    Key key = make_key(algorithm_, std::move(made.pair));
    key.tree = std::move(made.tree);
    return key;
  }

  [[nodiscard]] Key generate_stateless(size_t number) const {
    Secret<std::array<uint8_t, kSeedBytes>> seed;
    if (options_.seed.empty()) {
      system_random(seed.expose());
    } else if (options_.count == 0) {
      std::copy_n(options_.seed.begin(), kSeedBytes, seed.expose().begin());
    } else {
      derive_numbered_seed(options_.seed, number, seed.expose());
    }
    return key_from_seed(algorithm_, seed.expose());
  }

  // A tree that is gone follows from the private key. Nothing can bring back a state.
  void check_companions(const Key& key) const {
    if (signatures_left(keyring_, key) == 0) say("warning: key '" + key.name + "' is spent");
    if (!may_access(keyring_.companion_path(Companion::kTree, key), F_OK)) {
      Key whole = keyring_.resolve(key.name, Need::kSecret);
      if (!same_key(whole, key)) refuse(key.name, "and was replaced just now");
      whole.tree = compute_tree(algorithm_, whole.secret_key, pool_);
      keyring_.add_tree(whole);
    }
    std::atomic<uint32_t> seen = 0;
    const LeafSupply can_sign(keyring_, key, seen);
  }

  void check_reusable(const Key& key, size_t number) const {
    if (!key.has_secret) refuse(key.name, "as a public key");
    if (options_.encrypt && !key.encrypted) refuse(key.name, "without a passphrase");
    if (key.algorithm != &algorithm_) refuse(key.name, "for " + std::string(key.algorithm->name));
    if (!options_.seed.empty() && !same_key(key, generate(number))) {
      refuse(key.name, "from another seed");
    }
  }

  [[noreturn]] static void refuse(const std::string& name, const std::string& difference) {
    throw UsageError("key '" + name + "' already exists, " + difference +
                     "; choose another name, or run 'gpusign keys remove " + name + "'");
  }

  const KeygenOptions& options_;
  WorkerPool& pool_;
  const Algorithm& algorithm_;
  const Keyring& keyring_;
  std::atomic<size_t> made_{0};
};

Exit run_keygen(const KeygenOptions& options, const Context& context) {
  WorkerPool pool(options.threads);
  KeyMaker maker(options, context.keyring, pool);
  const size_t total = std::max<size_t>(options.count, 1);
  check_key_name(options.name);
  check_key_name(maker.name_of(total));
  KeyCipher& cipher = context.keyring.cipher();
  if (options.encrypt) {
    cipher.prepare_to_encrypt();
  } else if (cipher.has_given_passphrase()) {
    throw UsageError("a passphrase was given, but it is used only with --encrypt");
  }

  const size_t round = kKeysPerThreadAndRound * options.threads;
  const size_t group = maker.stateful() ? 1 : group_size(total, options.threads);
  for (size_t done = 0; done < total; done += round) {
    std::vector<std::string> lines(std::min(round, total - done));
    pool.for_each((lines.size() + group - 1) / group, [&](size_t i) {
      const size_t first = i * group;
      maker.make_or_reuse(done + first + 1,
                          std::span(lines).subspan(first, std::min(group, lines.size() - first)));
    });
    for (const std::string& line : lines) print(line);
  }
  if (!options.quiet) say(maker.summary(total));
  return Exit::kOk;
}

SecretBytes parse_seed(const std::string& hex) {
  SecretBytes seed(hex.size());
  if (decode_hex(hex, seed.data()) != kSeedBytes) {
    throw UsageError("it must be 64 hex digits (32 bytes)");
  }
  seed.resize(kSeedBytes);
  return seed;
}

}  // namespace

void add_keygen(Command root) {
  auto [command, options] = root.add("keygen", "Make a key, or reuse the one of that name",
                                     "gpusign keygen firmware -a ml-dsa-65", run_keygen);
  command.text("NAME", "", "The key's name in the keyring", options.name, Command::kRequired);
  command.text("-a,--algorithm", "ALG", "Default: falcon-512; see 'gpusign algorithms'",
               options.algorithm);
  command.count("-n,--count", "Make NAME-1 to NAME-N", kMaxKeyCount,
                [&count = options.count](size_t number) { count = number; });
  command.value("--seed", "HEX", "32 bytes that fix the key, for tests",
                [&seed = options.seed](const std::string& hex) { seed = parse_seed(hex); });
  command.flag("--allow-research", "Accept an algorithm that has no standard",
               options.allow_research);
  command.flag("--encrypt", "Store it under a passphrase", options.encrypt);
  command.threads(options.threads);
  command.flag("-q,--quiet", "No summary", options.quiet);
}

}  // namespace gpusign
