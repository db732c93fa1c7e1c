// gpusign keygen: makes keys on the CPU, or finds that the keyring has them already.
#include <algorithm>
#include <atomic>

#include "cli/commands.h"
#include "cli/keyring.h"
#include "cli/output_file.h"
#include "gpu/host/worker_pool.h"
#include "gpu/math/keccak.h"
#include "gpu/random_streams.h"

namespace gpusign {
namespace {

// Keys are listed in order after each round, so memory does not grow with the count.
constexpr size_t kKeysPerThreadAndRound = 64;

class KeyMaker {
 public:
  explicit KeyMaker(const KeygenOptions& options)
      : options_(options),
        algorithm_(algorithm_named(options.algorithm)),
        keyring_(options.keyring) {}

  // `number` counts from 1.
  [[nodiscard]] std::string name_of(size_t number) const {
    return options_.count == 0 ? options_.name : options_.name + '-' + std::to_string(number);
  }

  // Thread-safe.
  Key make_or_reuse(size_t number) {
    const std::string name = name_of(number);
    std::optional<Key> earlier = keyring_.load(name, Need::kSecret);
    if (earlier) {
      check_reusable(*earlier);
      if (options_.seed.empty()) return std::move(*earlier);
    }

    Key key = generate(number);
    key.name = name;
    // Another process may take the name first. Its key is then reused like any other.
    if (!earlier) earlier = keyring_.add(key);
    if (!earlier) {
      ++made_;
      return key;
    }
    check_reusable(*earlier);
    if (!options_.seed.empty() && !same_key(*earlier, key)) refuse(name, "from another seed");
    return std::move(*earlier);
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
  [[nodiscard]] Key generate(size_t number) const {
    Secret<std::array<uint8_t, kSeedBytes>> seed;
    if (options_.seed.empty()) {
      system_random(seed.expose());
    } else if (options_.count == 0) {
      std::copy_n(options_.seed.begin(), kSeedBytes, seed.expose().begin());
    } else {
      // SHAKE256(seed ‖ number as 8 little-endian bytes). Users' fixtures depend on this for good.
      std::array<uint8_t, 8> suffix{};
      for (size_t i = 0; i < suffix.size(); ++i) suffix[i] = (uint64_t{number} >> (8 * i)) & 0xff;
      Shake256 sponge;
      sponge.absorb(options_.seed);
      sponge.absorb(suffix);
      sponge.squeeze(seed.expose());
    }
    return make_key(algorithm_, generate_key_pair(algorithm_, seed.expose()));
  }

  void check_reusable(const Key& key) const {
    if (key.secret_key.empty()) refuse(key.name, "as a public key");
    if (key.algorithm != &algorithm_) refuse(key.name, "for " + std::string(key.algorithm->name));
  }

  [[noreturn]] static void refuse(const std::string& name, const std::string& difference) {
    throw UsageError("key '" + name + "' already exists, " + difference +
                     "; choose another name, or run 'gpusign keys remove " + name + "'");
  }

  const KeygenOptions& options_;
  const Algorithm& algorithm_;
  const Keyring keyring_;
  std::atomic<size_t> made_{0};
};

}  // namespace

Exit run_keygen(const KeygenOptions& options) {
  KeyMaker maker(options);
  const size_t total = std::max<size_t>(options.count, 1);
  check_key_name(options.name);
  check_key_name(maker.name_of(total));

  WorkerPool pool(options.threads);
  const size_t round = kKeysPerThreadAndRound * options.threads;
  for (size_t done = 0; done < total; done += round) {
    std::vector<std::string> lines(std::min(round, total - done));
    pool.for_each(lines.size(),
                  [&](size_t i) { lines[i] = summary_line(maker.make_or_reuse(done + i + 1)); });
    for (const std::string& line : lines) print(line);
  }
  if (!options.quiet) say(maker.summary(total));
  return Exit::kOk;
}

}  // namespace gpusign
