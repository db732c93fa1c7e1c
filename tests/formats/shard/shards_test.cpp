// What takes a forger or a clock: merge against edited shards, and the progress line.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "cli/files/commands.h"
#include "cli/terminal/progress.h"
#include "formats/shard/note.h"

namespace gpusign {
namespace {

namespace fs = std::filesystem;

// A shard taken apart. It can be put together with a correct checksum, as anyone could.
struct Forgery {
  explicit Forgery(const std::string& path) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    std::string& last = lines.back();
    const std::string note = last.substr(last.find(kShardMember) + kShardMember.size() + 1);
    last.replace(last.find(kShardMember) - 1, std::string::npos, "}");
    head = note.substr(0, note.find(R"(,"list":)"));
    const size_t list = note.find('{', head.size());
    seal = note.substr(list, note.find(R"(,"check":)") - list);
  }

  void write(const std::string& path) const {
    std::ofstream file(path);
    uint64_t checksum = 0;
    for (const std::string& line : lines) {
      checksum = chain_line(checksum, line);
      file << line << '\n';
    }
    file << '{' << kShardMember << ':' << close_note(head, seal, checksum) << "}\n";
  }

  std::vector<std::string> lines;
  std::string head;
  std::string seal;
};

void replace(std::string& text, std::string_view old, std::string_view with) {
  text.replace(text.find(old), old.size(), with);
}

class ForgedShard : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(directory_.data()), nullptr);
    fs::create_directory(path("tree"));
    for (const char* name : {"a", "b", "c", "d"}) std::ofstream(path("tree/") + name) << name;
    KeygenOptions key;
    key.keyring = job_.keyring = path("keys");
    key.name = "alice";
    key.quiet = job_.quiet = true;
    testing::internal::CaptureStdout();
    run_keygen(key);
    testing::internal::GetCapturedStdout();
    job_.backend = BackendChoice::kCpu;

    SignFilesOptions sign;
    sign.job = job_;
    sign.keys = {"alice"};
    sign.root = path("tree");
    sign.seal_only = true;  // The entries have no signatures of their own to fall back on.
    for (const uint32_t index : {1, 2}) {
      sign.job.shard = Shard{index, 2};
      sign.job.output = path(std::to_string(index));
      ASSERT_EQ(run_sign_files(sign), Exit::kOk);
    }
  }

  void TearDown() override { fs::remove_all(directory_); }

  // What merge says once the second shard has been edited; nothing if it seals.
  std::string merge(const std::function<void(Forgery&)>& edit, bool alone = false) {
    Forgery forgery(path("2"));
    edit(forgery);
    forgery.write(path("forged"));
    MergeOptions options = {job_, {}};
    options.job.inputs = {path("forged")};
    if (!alone) options.job.inputs.push_back(path("1"));
    options.job.output = path("SIGS");
    try {
      run_merge(options);
      return "";
    } catch (const UsageError& error) {
      EXPECT_FALSE(fs::exists(path("SIGS")));
      return error.what();
    }
  }

  [[nodiscard]] std::string path(const std::string& name) const { return directory_ + '/' + name; }

 private:
  std::string directory_ = testing::TempDir() + "shards.XXXXXX";
  JobOptions job_;
};

TEST_F(ForgedShard, GetsNoSeal) {
  const auto says = [](const std::string& said, std::string_view words) {
    EXPECT_NE(said.find(words), std::string::npos) << said;
  };
  const std::string_view other_entries = "does not have the entries that it signed";
  says(merge([](Forgery& f) { replace(f.lines[0], R"("size":1)", R"("size":2)"); }), other_entries);
  says(merge([](Forgery& f) { f.lines.pop_back(); }), other_entries);
  says(merge([](Forgery& f) {
         f.lines.push_back(f.lines.back());
         replace(f.lines.back(), R"("d")", R"("e")");
       }),
       other_entries);
  says(merge([](Forgery& f) { std::swap(f.lines[0], f.lines[1]); }), "out of place");
  says(merge([](Forgery& f) { replace(f.seal, R"("count":2)", R"("count":1)"); }), "bad signature");
  says(merge([](Forgery& f) { replace(f.seal, "[]", R"([{"dir":"x"}])"); }), "bad signature");
  says(merge([](Forgery& f) { replace(f.head, R"(2,"of":2)", R"(1,"of":1)"); }, true),
       "bad signature");
  says(merge([](Forgery& f) { f.seal.clear(); }), "has no signature");
  EXPECT_EQ(merge([](Forgery&) {}), "");
}

TEST(ProgressLine, HasCountRateAndTimeLeft) {
  EXPECT_EQ(progress_line({1250000, "record", 2, 0.4}, 80),
            "1,250,000 records, 625k/s, 40%, 0:03 left");
  EXPECT_EQ(progress_line({1, "file", 4, 0.001}, 80), "1 file, 0.3/s, 0%, 1:06:36 left");
  EXPECT_EQ(progress_line({999999, "file", 1, 1.0}, 80), "999,999 files, 1.0M/s, 100%, 0:00 left");
  EXPECT_EQ(progress_line({370, "record", 10, std::nullopt}, 80), "370 records, 37/s");
  EXPECT_EQ(progress_line({370, "record", 10, 1e-12}, 80), "370 records, 37/s, 0%");
}

TEST(ProgressLine, GivesWayToANarrowTerminal) {
  const Standing standing = {1250000, "record", 2, 0.4};
  EXPECT_EQ(progress_line(standing, 41), "1,250,000 records, 625k/s, 0:03 left");
  EXPECT_EQ(progress_line(standing, 30), "1,250,000 records, 0:03 left");
  for (size_t columns = 1; columns < 50; ++columns) {
    EXPECT_LT(progress_line(standing, columns).size(), columns);
  }
}

}  // namespace
}  // namespace gpusign
