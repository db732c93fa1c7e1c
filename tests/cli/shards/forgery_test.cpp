// merge against shards that were edited and given a correct checksum.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <functional>

#include "cli/commands/command_line.h"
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
    testing::internal::CaptureStdout();
    run({"keygen", "alice"});
    testing::internal::GetCapturedStdout();
    // With --seal-only, the entries have no signatures of their own to fall back on.
    for (const std::string index : {"1", "2"}) {
      ASSERT_EQ(run({"sign-files", "-k", "alice", "-C", path("tree"), "--seal-only", "--shard",
                     index + "/2", "-o", path(index), "--backend", "cpu"}),
                Exit::kOk);
    }
  }

  void TearDown() override { fs::remove_all(directory_); }

  // What merge says once the second shard has been edited; nothing if it seals.
  std::string merge(const std::function<void(Forgery&)>& edit, bool alone = false) {
    Forgery forgery(path("2"));
    edit(forgery);
    forgery.write(path("forged"));
    std::vector<std::string> words = {"merge", "-o", path("SIGS"), path("forged")};
    if (!alone) words.push_back(path("1"));
    try {
      run(words);
      return "";
    } catch (const UsageError& error) {
      EXPECT_FALSE(fs::exists(path("SIGS")));
      return error.what();
    }
  }

  [[nodiscard]] std::string path(const std::string& name) const { return directory_ + '/' + name; }

 private:
  Exit run(std::vector<std::string> words) {
    words.insert(words.end(), {"--quiet", "--keyring", path("keys")});
    std::vector<const char*> argv = {"gpusign"};
    for (const std::string& word : words) argv.push_back(word.c_str());
    return run_command_line(static_cast<int>(argv.size()), argv.data());
  }

  std::string directory_ = testing::TempDir() + "shards.XXXXXX";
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

}  // namespace
}  // namespace gpusign
