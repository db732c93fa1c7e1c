// A job's keys under a bound on memory.
#include "cli/keys/key_set.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "cli/commands/command_line.h"

namespace gpusign {
namespace {

TEST(KeySet, DropsKeysPastItsBoundAndLoadsThemAgainUnderTheSameId) {
  const std::string directory = testing::TempDir() + "key-set-" + std::to_string(getpid());
  const Algorithm& algorithm = algorithm_named("ml-dsa-44");
  std::vector<Key> made;
  for (uint8_t n = 0; n < 20; ++n) {
    made.push_back(key_from_seed(algorithm, std::array<uint8_t, kSeedBytes>{n}));
    made.back().name = std::to_string(n);
  }
  const Keyring keyring(directory);
  std::ignore = keyring.add(made);

  KeySet keys(keyring, {}, Need::kSecret, 5 * algorithm.secret_key_bytes);
  KeyMemo memo(keys);
  std::vector<std::weak_ptr<const KnownKey>> seen;
  for (size_t n = 0; n < 3 * made.size(); ++n) {
    const KeyLookup& lookup = memo.find(made[n % made.size()].name);
    ASSERT_EQ(lookup.result, KeyLookup::kFound);
    EXPECT_EQ(lookup.known->key.secret_key, made[n % made.size()].secret_key);
    EXPECT_EQ(lookup.known->cache_id, n % made.size() + 1);
    seen.push_back(lookup.known);
  }
  EXPECT_LE(std::count_if(seen.end() - 20, seen.end(), [](auto& key) { return !key.expired(); }),
            5);
  std::filesystem::remove_all(directory);
}

TEST(KeySet, NoticesAStateThatWentBackWhileItsKeyWasDropped) {
  namespace fs = std::filesystem;
  const std::string directory = testing::TempDir() + "key-state-" + std::to_string(getpid());
  for (const char* name : {"x", "y"}) {
    const std::array argv = {"gpusign",          "keygen",  name,        "-a",
                             "xmss-sha2_10_256", "--quiet", "--keyring", directory.c_str()};
    ASSERT_EQ(run_command_line(argv.size(), argv.data()), Exit::kOk);
  }
  const Keyring keyring(directory);
  const std::string state =
      keyring.companion_path(Companion::kState, keyring.resolve("x", Need::kPublic));
  fs::copy_file(state, directory + "/unused");

  KeySet keys(keyring, {}, Need::kSecret, 1);
  Batch batch;
  batch.keys.emplace_back().algorithm = &algorithm_named("xmss-sha2_10_256");
  Item item;
  ASSERT_EQ(keys.find("x").known->leaves->give(batch, std::array{&item}), "");
  ASSERT_EQ(keys.find("y").result, KeyLookup::kFound);
  fs::rename(directory + "/unused", state);
  EXPECT_NE(keys.find("x").problem.find("went back"), std::string::npos);
  fs::remove_all(directory);
}

}  // namespace
}  // namespace gpusign
