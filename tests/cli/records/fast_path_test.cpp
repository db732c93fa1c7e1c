// Ordinary records take the fast path, and no record gets another verdict for it.
#include "tests/fuzz/fast_path.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "cli/job/batch_builder.h"
#include "formats/records/writer.h"
#include "gpu/api/random_streams.h"
#include "tests/fuzz/targets.h"

namespace gpusign::fuzz {
namespace {

using Members = std::vector<std::pair<std::string, std::string>>;

std::string in_quotes(std::string_view text) { return '"' + std::string(text) + '"'; }

std::string to_base64(std::string_view bytes) {
  std::string text(base64_size(bytes.size()), '\0');
  encode_base64(as_bytes(bytes), text.data());
  return text;
}

class FastPathTest : public testing::Test {
 protected:
  // A private key is used only if nobody else can read it, which a checkout does not see to.
  FastPathTest() {
    namespace fs = std::filesystem;
    const std::string copy = testing::TempDir() + "fast-path-" + std::to_string(getpid());
    fs::copy(GPUSIGN_TEST_DATA "/keyring-v1", copy);
    for (const auto& file : fs::directory_iterator(copy))
      fs::permissions(file, fs::perms::owner_all);
    for (const char* name : {"falcon-512", "ml-dsa-44", "dilithium2"}) {
      keys.push_back(Keyring(copy).resolve(name, Need::kSecret));
    }
    fs::remove_all(copy);
  }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }

  std::string sign(const Key& key, std::string_view message, std::string_view context_text) {
    BatchBuilder batch(Operation::kSign);
    Item item;
    item.key = batch.add_key(key.secret_key, *key.algorithm, &key - keys.data() + 1);
    item.message = batch.add(as_bytes(message));
    item.context = batch.add(as_bytes(context_text));
    batch.items.push_back(item);
    engine->process(batch);
    return std::string(as_text(batch.output_at(batch.items[0].signature)));
  }

  // A valid record, in one of the ways that ordinary writers spell it.
  Members ordinary_record() {
    const Key& key = keys[random() % keys.size()];
    std::string message(one_of<size_t>({0, 1, 32, 32, 100, 1000, kLongestSentMessage}), '\0');
    for (char& letter : message) letter = static_cast<char>('a' + random() % 26);
    const bool has_context = key.algorithm->features.context && random() % 2 == 0;
    const std::string signature = sign(key, message, has_context ? "ab" : "");
    using Member = Members::value_type;
    Members members = {
        one_of<Member>({{"msg", in_quotes(message)},
                        {"msg_hex", in_quotes(to_hex(as_bytes(message)))},
                        {"msg_b64", in_quotes(to_base64(message))}}),
        one_of<Member>({{"sig_b64", in_quotes(to_base64(signature))},
                        {"sig_hex", in_quotes(to_hex(as_bytes(signature)))}}),
        {"key", in_quotes(one_of({key.name, key.fingerprint}))},
        {one_of({"id", "id", "other"}), one_of({"7", "0", "-1.5e3", "null", R"("\u00e9\"")",
                                                "\"\xc3\xa9\"", R"([1, {"a": true}])"})},
        one_of<Member>({{"alg", in_quotes(key.algorithm->name)}, {"alg", "null"}, {"", "{}"}})};
    if (has_context)
      members.push_back(one_of<Member>({{"ctx", R"("ab")"}, {"ctx_hex", R"("6162")"}}));
    std::ranges::shuffle(members, random);
    return members;
  }

  std::string line_of(const Members& members) {
    const std::string space = one_of({"", " "});
    std::string line;
    for (const auto& [name, value] : members) {
      line.append(line.empty() ? "{" : "," + space)
          .append(in_quotes(name))
          .append(":" + space)
          .append(value);
    }
    return line + one_of({"}\n", "}\r\n"});
  }

  // A change to one member, or one more.
  void alter(Members& members) {
    std::string& value = members[random() % members.size()].second;
    const char* const other_value =
        one_of({"null", "1", "01", R"("")", R"("0")", R"("YQ=")", R"("sha2-512")", R"("ml-dsa-65")",
                R"("hawk-512")", R"("\ud800")", "[\n1]", "\t1", "nul"});
    switch (random() % 5) {
      case 0: value = other_value; break;
      case 1:
        value[random() % value.size()] = one_of({'a', '0', '=', '-', ' ', '\\', '\x7f'});
        break;
      case 2: value.insert(value.size() - 1, one_of({"0", "=", "==", "\\n", "\\/"})); break;
      case 3: members.erase(members.begin() + static_cast<int>(random() % members.size())); break;
      default:
        members.emplace_back(
            one_of({"id", "msg", "m\\u0073g", "file", "ctx", "hash", "mu_hex", "key", "digest_hex",
                    "pk_hex", "sk_hex", "sig_hex", "other", "error"}),
            other_value);
    }
  }

  std::string damaged_manifest(size_t records) {
    std::string manifest = "{}\n";
    for (size_t i = 0; i < records; ++i) {
      Members members = ordinary_record();
      if (random() % 2 == 0) alter(members);
      std::string line = line_of(members);
      if (random() % 10 == 0) line[random() % line.size()] = one_of({'\n', '"', '{', '}', ','});
      if (random() % 10 == 0) line.replace(line.size() - 1, 1, one_of({"", "\n\n", " \n", "x\n"}));
      manifest += line;
    }
    return manifest;
  }

  std::mt19937 random{1};
  std::vector<Key> keys;
  EngineContext context{1, ChaChaKey{}};
  std::unique_ptr<Engine> engine = make_cpu_engine(context);
};

// Of the records that can be read.
std::string to_archive(std::string_view manifest) {
  const MemoryFile file(manifest);
  Reader reader(file.fd());
  BlockWriter writer({Format::kArchive});
  writer.begin(0);
  Record record;
  for (Chunk chunk; reader.cut(chunk, manifest.size());) {
    while (chunk.next(record)) {
      if (!record.fault) writer.add(record.members);
    }
  }
  Envelope envelope({Format::kArchive});
  const Block block = writer.finish();
  envelope.count(block);
  return envelope.opening().append(block.bytes).append(envelope.closing());
}

size_t count_of(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

TEST_F(FastPathTest, TakesEveryOrdinaryRecordWhateverItsNeighbours) {
  constexpr size_t kRecords = 200;
  std::string manifest;
  for (size_t i = 0; i < kRecords; ++i) {
    if (i % 10 == 0) manifest += "{\"odd\":\n 1}\n";
    manifest += line_of(ordinary_record());
  }
  for (const std::string& input : {manifest, to_archive(manifest)}) {
    const Verdicts verdicts = verify_manifest(input, {true, {}, 200000, 30000});
    EXPECT_EQ(verdicts.fast_records, kRecords);
    EXPECT_EQ(count_of(verdicts.lines, R"("verdict":"valid")"), kRecords);
  }
}

TEST_F(FastPathTest, GivesTheGeneralParsersOutputOnDamagedInput) {
  const std::string manifest = damaged_manifest(1200);
  using Keys = std::vector<std::string>;
  for (const std::string& input : {manifest, to_archive(manifest)}) {
    for (const Keys& given : {Keys{}, Keys{"ml-dsa-44"}, Keys{"falcon-512", "dilithium2"}}) {
      const Verdicts general = verify_manifest(input, {false, given});
      const Verdicts fast = verify_manifest(input, {true, given, 300000, 20000});
      EXPECT_EQ(fast.lines, general.lines);
      EXPECT_EQ(general.fast_records, 0);
      EXPECT_GT(fast.fast_records, 100);
      for (const char* part : {R"("valid")", "bad_signature", "hex digits", "of base64"}) {
        EXPECT_GT(count_of(fast.lines, part), 3) << part;
      }
    }
  }
}

}  // namespace
}  // namespace gpusign::fuzz
