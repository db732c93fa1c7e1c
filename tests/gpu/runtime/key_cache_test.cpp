// The cache of expanded keys, and a thread's hold on it.
#include "gpu/runtime/key_cache.h"

#include <gtest/gtest.h>

#include <set>

#include "gpu/cpu/host_device.h"

namespace gpusign::test {
namespace {

TEST(KeyCache, StaysInItsBudgetAndReplacesTheLeastRecentlyUsed) {
  HostDevice device;
  KeyCache cache(device, 3 * 256);
  std::set<uint8_t*> places;
  const auto was_cached = [&](uint64_t tag) {
    const KeyCache::Lease lease = cache.acquire(tag, 256).value();
    places.insert(lease.memory);
    cache.publish(lease);
    cache.release(lease);
    return lease.ready;
  };
  std::string hits;
  for (const uint64_t tag : {1, 2, 3, 1, 4, 1, 3, 2, 4}) hits += was_cached(tag) ? 'y' : 'n';
  EXPECT_EQ(hits, "nnnynyynn");
  EXPECT_EQ(places.size(), 3U);
}

TEST(KeyCache, NeverSharesOrReplacesAKeyInTheMaking) {
  HostDevice device;
  KeyCache cache(device, 256);
  const KeyCache::Lease first = cache.acquire(1, 256).value();
  EXPECT_FALSE(cache.acquire(1, 256));
  EXPECT_FALSE(cache.acquire(2, 256));
  cache.release(first);
  EXPECT_FALSE(cache.acquire(1, 256).value().ready);
}

TEST(KeyHolder, KeepsReadyKeysUpToItsShareAndNoOthers) {
  HostDevice device;
  KeyCache cache(device, 2 * 256);
  KeyHolder holder(cache, 256);
  const auto has_room_for = [&](uint64_t tag, uint64_t other) {
    const auto first = cache.acquire(tag, 256);
    const auto second = cache.acquire(other, 256);
    for (const auto& lease : {first, second}) {
      if (lease) cache.release(*lease);
    }
    return first && second;
  };
  const auto expand = [&](uint64_t tag) {
    cache.publish(holder.acquire(tag, 256).value());
    holder.end_use();
  };
  expand(1);
  EXPECT_TRUE(has_room_for(8, 9));

  expand(1);
  EXPECT_TRUE(holder.acquire(1, 256).value().ready);
  holder.end_use();
  EXPECT_FALSE(has_room_for(8, 9));

  expand(2);
  EXPECT_TRUE(holder.acquire(2, 256).value().ready);
  holder.end_use();
  EXPECT_TRUE(has_room_for(8, 9));
}

}  // namespace
}  // namespace gpusign::test
