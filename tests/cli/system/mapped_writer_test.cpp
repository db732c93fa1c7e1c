#include "cli/system/mapped_writer.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <random>
#include <thread>

#include "cli/system/descriptor.h"

namespace gpusign {
namespace {

class MappedWriterTest : public testing::Test {
 protected:
  [[nodiscard]] int fd() const { return file_.get(); }

  [[nodiscard]] std::string content(off_t from, size_t most) const {
    std::string bytes(most, '\0');
    bytes.resize(read_fully(fd(), bytes.data(), most, from));
    return bytes;
  }

  static std::string random_bytes(size_t count) {
    std::mt19937 random(1);
    std::string bytes(count, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
  }

 private:
  Descriptor file_{memfd_create("mapped", MFD_ALLOW_SEALING)};
};

TEST_F(MappedWriterTest, KeepsOrderAmongPlainWritesAndAcrossWindows) {
  const std::string all = random_bytes(6'000'000);
  MappedWriter writer(fd(), "out");
  writer.append(0, "x")();
  // The first window ends in the middle of what follows.
  const off_t start = (off_t{256} << 20) - 3'000'001;
  ASSERT_EQ(lseek(fd(), start, SEEK_SET), start);

  std::vector<UnfinishedWrite> writes;
  for (size_t at = 0; at < all.size(); at += 600'000) {
    writes.push_back(
        writer.append(start + static_cast<off_t>(at), std::string_view(all).substr(at, 599'993)));
    ASSERT_EQ(write_fully(fd(), all.substr(at + 599'993, 7)), 0);
  }
  std::vector<std::jthread>(writes.rbegin(), writes.rend()).clear();
  EXPECT_TRUE(content(start, all.size() + 1) == all);
}

TEST_F(MappedWriterTest, WritesWhatItCannotMap) {
  const std::string all = random_bytes(700'000);
  const Descriptor blind(open(("/proc/self/fd/" + std::to_string(fd())).c_str(), O_WRONLY));
  if (!blind) GTEST_SKIP() << "no /proc";
  MappedWriter writer(blind.get(), "out");
  const UnfinishedWrite first = writer.append(0, "first");
  writer.append(5, all)();
  first();
  EXPECT_TRUE(content(0, all.size() + 6) == "first" + all);
}

// A page that the file cannot have is what a full tmpfs gives too.
TEST_F(MappedWriterTest, APageThatIsRefusedIsAnErrorAndNoSignal) {
  const std::string all = random_bytes(700'000);
  MappedWriter writer(fd(), "out");
  const UnfinishedWrite rest = writer.append(0, all);
  ASSERT_EQ(ftruncate(fd(), 300'000), 0);
  if (fcntl(fd(), F_ADD_SEALS, F_SEAL_GROW) != 0) GTEST_SKIP() << "no seals";
  EXPECT_THROW(rest(), std::runtime_error);
  EXPECT_THROW(std::ignore = writer.append(300'000, all), std::runtime_error);
}

}  // namespace
}  // namespace gpusign
