#include "cli/system/spill.h"

#include <gtest/gtest.h>

#include <random>

namespace gpusign {
namespace {

TEST(Spill, GivesBackItsBytesHoweverTheyAreDivided) {
  std::mt19937 random(1);
  std::string all(3'000'000, '\0');
  for (char& byte : all) byte = static_cast<char>(random());

  for (const size_t memory_bytes : {size_t{0}, size_t{1000}, all.size() - 1, all.size()}) {
    for (const size_t most : {size_t{300}, size_t{700'000}}) {
      Spill spill(memory_bytes);
      for (size_t at = 0; at < all.size(); at = spill.bytes_left()) {
        spill.write(std::string_view(all).substr(at, random() % most));
      }
      std::string back;
      while (spill.bytes_left() != 0) {
        back += spill.read(std::min<size_t>(random() % most, spill.bytes_left()));
      }
      EXPECT_TRUE(back == all) << memory_bytes << " in memory, parts under " << most;
    }
  }
}

}  // namespace
}  // namespace gpusign
