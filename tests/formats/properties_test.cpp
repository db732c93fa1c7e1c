// The fuzz targets on their corpus and on seeded mutations of it, and what holds for any signature.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "gpu/api/engine.h"
#include "gpu/kernel/scheme.h"
#include "tests/fuzz/targets.h"
#include "tests/support/batches.h"

namespace gpusign::test {
namespace {

std::string mutate(std::string bytes, std::mt19937& random) {
  const size_t place = random() % bytes.size();
  const size_t count = 1 + random() % 8;
  switch (random() % 4) {
    case 0: return bytes.erase(place, count);
    case 1: return bytes.insert(place, bytes.substr(random() % bytes.size(), count));
    default: bytes[place] = static_cast<char>(bytes[place] ^ 1 << random() % 8); return bytes;
  }
}

void replay(const std::string& name, void (*target)(std::string_view), int mutations) {
  const auto check = [&](std::string_view input) {
    EXPECT_NO_THROW(target(input)) << "on " << to_hex(as_bytes(input));
  };
  const std::string directory = GPUSIGN_FUZZ_CORPUS "/" + name;
  for (const auto& file : std::filesystem::directory_iterator(directory)) {
    std::ostringstream content;
    content << std::ifstream(file.path(), std::ios::binary).rdbuf();
    const std::string seed = content.str();
    check(seed);
    std::mt19937 random(seed.size());
    for (int round = 0; round < mutations; ++round) check(mutate(seed, random));
  }

  std::ifstream found(directory + ".found");
  ASSERT_TRUE(found);
  for (std::string line; std::getline(found, line);) {
    line.resize(decode_base64(line, reinterpret_cast<uint8_t*>(line.data())).value());
    check(line);
  }
}

TEST(Corpus, Records) { replay("records", fuzz::records, 50); }
TEST(Corpus, Archive) { replay("archive", fuzz::archive, 50); }
TEST(Corpus, FastPath) { replay("fast_path", fuzz::fast_path, 300); }
TEST(Corpus, ZstdFrames) { replay("zstd_frames", fuzz::zstd_frames, 200); }
TEST(Corpus, KeyFiles) { replay("key_files", fuzz::key_files, 200); }
TEST(Corpus, Tokens) { replay("tokens", fuzz::tokens, 200); }
TEST(Corpus, Certificates) { replay("certificates", fuzz::certificates, 100); }
TEST(Corpus, Crls) { replay("crls", fuzz::crls, 100); }
TEST(Corpus, Pkcs7) { replay("pkcs7", fuzz::pkcs7, 200); }
TEST(Corpus, CertificateRecords) { replay("certificate_records", fuzz::certificate_records, 200); }
TEST(Corpus, Paths) { replay("paths", fuzz::paths, 100); }
TEST(Corpus, Lists) { replay("lists", fuzz::lists, 50); }
TEST(Corpus, Shards) {
  for (const char* name :
       {"shards", "records", "archive", "certificates", "pkcs7", "certificate_records"}) {
    replay(name, fuzz::shards, 20);
  }
}
TEST(Corpus, Classical) { replay("classical_signatures", fuzz::classical_signatures, 200); }
TEST(Corpus, Composites) { replay("composites", fuzz::composites, 40); }
// A mutation here could choose an algorithm that takes seconds.
TEST(Corpus, Signatures) { replay("signatures", fuzz::signatures, 0); }
TEST(Corpus, SecretKeys) { replay("secret_keys", fuzz::secret_keys, 0); }

// SLH-DSA's `s` sets, and RSA's slow keys, are left to their own tests.
TEST(Signatures, AChangedBitFailsAloneAndInAMixedBatch) {
  EngineContext context(2, ChaChaKey{});
  const auto engine = make_cpu_engine(context);
  std::mt19937 random(1);
  Batch mixed;
  mixed.operation = Operation::kVerify;
  std::vector<std::pair<Item, Status>> cases;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.name.ends_with('s') || algorithm.key_forms.secret_slack_bytes != 0) continue;
    const KeyPair pair = seeded_key(algorithm, 7);
    Batch batch;
    add_item(batch, add_key(batch, algorithm, pair.secret_key), as_bytes("message"));
    engine->process(batch);
    const uint32_t key = add_key(mixed, algorithm, pair.public_key);
    for (int round = 0; round < (algorithm.scheme->cpu_verify_seconds < 1e-4 ? 100 : 10); ++round) {
      ByteString signature = signature_of(batch, 0);
      const bool changed = round % 5 != 0;
      if (changed)
        signature[random() % signature.size()] ^= static_cast<uint8_t>(1 << random() % 8);
      cases.emplace_back(add_item(mixed, key, as_bytes("message"), signature),
                         changed ? Status::kBadSignature : Status::kOk);
    }
  }
  std::ranges::shuffle(cases, random);
  for (size_t i = 0; i < cases.size(); ++i) mixed.items[i] = cases[i].first;
  engine->process(mixed);

  for (size_t i = 0; i < cases.size(); ++i) {
    const auto& [item, expected] = cases[i];
    const BatchKey& key = mixed.keys[item.key];
    Batch alone;
    alone.operation = Operation::kVerify;
    add_item(alone, add_key(alone, *key.algorithm, mixed.input_at(key.encoded)),
             as_bytes("message"), mixed.input_at(item.signature));
    engine->process(alone);
    EXPECT_EQ(alone.items[0].status, expected) << key.algorithm->name;
    EXPECT_EQ(mixed.items[i].status, expected) << key.algorithm->name;
  }
}

}  // namespace
}  // namespace gpusign::test
