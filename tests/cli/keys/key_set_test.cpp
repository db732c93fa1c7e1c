// A job's keys under a bound on memory.
#include "cli/keys/key_set.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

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

}  // namespace
}  // namespace gpusign
