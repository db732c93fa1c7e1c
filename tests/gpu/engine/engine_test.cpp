// What every back end must do, whatever the scheme.
#include <future>
#include <random>
#include <set>

#include "tests/support/quick_signers.h"
#include "tests/support/targets.h"

namespace gpusign::test {
namespace {

struct Signer {
  const Algorithm& algorithm;
  KeyPair pair;
};

bool is_slh_dsa(const Algorithm& algorithm) { return algorithm.name.starts_with("slh-dsa"); }

// SLH-DSA is slow, so its quickest set stands for the rest. Composites have their own tests.
const std::vector<const Algorithm*>& tested() {
  static const auto all = [] {
    std::vector<const Algorithm*> list;
    for (const Algorithm& algorithm : algorithms()) {
      if (algorithm.composite != nullptr) continue;
      if (!is_slh_dsa(algorithm) || algorithm.name == "slh-dsa-sha2-128f")
        list.push_back(&algorithm);
    }
    return list;
  }();
  return all;
}

// Two keys of each algorithm.
const std::vector<Signer>& signers() {
  static const std::vector<Signer> all = [] {
    std::vector<Signer> made;
    for (int number = 0; number < 2; ++number) {
      for (const Algorithm* algorithm : tested()) {
        made.push_back({*algorithm, seeded_key(*algorithm, static_cast<int>(made.size()))});
      }
    }
    return made;
  }();
  return all;
}

std::span<const Signer> one_of_each() { return std::span(signers()).first(tested().size()); }

// Half of the keys are cached.
void add_all_keys(Batch& batch, Operation operation) {
  batch.operation = operation;
  for (const auto& [algorithm, pair] : signers()) {
    const uint64_t id = batch.keys.size() < tested().size() ? batch.keys.size() + 1 : 0;
    add_key(batch, algorithm,
            operation == Operation::kSign ? Bytes(pair.secret_key) : pair.public_key, id);
  }
}

void copy_for_verifying(const Batch& batch, Batch& check) {
  add_all_keys(check, Operation::kVerify);
  for (size_t i = 0; i < batch.items.size(); ++i) {
    const Item& item = batch.items[i];
    add_item(check, item.key, batch.input_at(item.message), signature_of(batch, i));
  }
}

std::vector<size_t> items_with(const Batch& batch, Status status) {
  std::vector<size_t> found;
  for (size_t i = 0; i < batch.items.size(); ++i) {
    if (batch.items[i].status == status) found.push_back(i);
  }
  return found;
}

class PiecewiseSource : public MessageSource {
 public:
  PiecewiseSource(Bytes bytes, bool works) : bytes_(bytes), works_(works) {}
  bool read(const Sink& sink) override {
    for (size_t at = 0; at < bytes_.size(); at += 1001) {
      sink(bytes_.subspan(at, std::min<size_t>(1001, bytes_.size() - at)));
    }
    return works_;
  }

 private:
  Bytes bytes_;
  bool works_;
};

class Engines : public OnTarget {
 protected:
  void SetUp() override {
    OnTarget::SetUp();
    if (!IsSkipped()) engine_ = open_engine(GetParam(), context_);
  }

  static size_t scaled(size_t count) {
    return GetParam() == Target::kEmulated ? count / 10 : count;
  }

  EngineContext context_{2};
  std::unique_ptr<Engine> cpu_ = make_cpu_engine(context_);
  std::unique_ptr<Engine> engine_;
};

TEST_P(Engines, SignsAnyMixAndReportsExactlyTheAlteredItems) {
  Batch batch;
  add_all_keys(batch, Operation::kSign);
  const size_t count = scaled(400);
  for (size_t i = 0; i < count; ++i) {
    add_item(batch, static_cast<uint32_t>(i * 101 % signers().size()), ByteString(i + 1, 'x'));
  }
  engine_->process(batch);
  ASSERT_EQ(items_with(batch, Status::kOk).size(), count);

  Batch check;
  copy_for_verifying(batch, check);
  const std::vector<size_t> altered = {0, 12, 13, 31, 32, count - 1};
  for (const size_t i : altered) check.input_at(check.items[i].message).back() ^= 1;
  for (Engine* engine : {cpu_.get(), engine_.get()}) {
    engine->process(check);
    EXPECT_EQ(items_with(check, Status::kBadSignature), altered);
    EXPECT_EQ(items_with(check, Status::kOk).size(), count - altered.size());
  }
}

TEST_P(Engines, GivesTheCpusBytesFromTheSameRandomness) {
  for (const Signer& signer : one_of_each()) {
    // A retry's stream depends on how a back end cuts its waves, so where retries are common the
    // messages fit in one wave of any.
    const bool retries = signer.algorithm.research || signer.algorithm.form == 1;
    const bool slow = is_slh_dsa(signer.algorithm) || signer.algorithm.stateful();
    const size_t count = retries || slow ? 13 : scaled(230);
    std::array<std::vector<ByteString>, 2> signatures;
    for (const int side : {0, 1}) {
      EngineContext context(1, ChaChaKey{7});
      Batch batch;
      add_key(batch, signer.algorithm, signer.pair.secret_key, 1);
      for (size_t i = 0; i < count; ++i) add_item(batch, 0, ByteString(i, 'x'));
      open_engine(side == 0 ? Target::kCpu : GetParam(), context)->process(batch);
      for (size_t i = 0; i < batch.items.size(); ++i) {
        signatures[side].push_back(signature_of(batch, i));
      }
    }
    EXPECT_EQ(signatures[0], signatures[1]) << signer.algorithm.name;
  }
}

TEST_P(Engines, NeverRepeatsASaltAcrossBatchesThreadsAndBackEnds) {
  const auto sign_twice = [&](Engine* engine) {
    Batch batch;
    add_all_keys(batch, Operation::kSign);
    for (size_t i = 0; i < scaled(80); ++i) {  // ML-DSA has no salt, but its c̃ lies there.
      const auto key = static_cast<uint32_t>(i % tested().size());
      add_item(batch, tested()[key]->stateful() ? 0 : key, as_bytes("the same message"));
    }
    std::vector<ByteString> salts;
    for (int round = 0; round < 2; ++round) {
      engine->process(batch);
      for (const size_t i : items_with(batch, Status::kOk)) {
        const ByteString signature = signature_of(batch, i);
        salts.emplace_back(&signature[1], &signature[41]);
      }
    }
    return salts;
  };
  EngineContext other_run(1);
  const auto other_engine = open_engine(GetParam(), other_run);
  std::vector<std::future<std::vector<ByteString>>> results;
  for (Engine* engine :
       {engine_.get(), engine_.get(), engine_.get(), cpu_.get(), other_engine.get()}) {
    results.push_back(std::async(std::launch::async, sign_twice, engine));
  }
  std::set<ByteString> distinct;
  for (auto& result : results) {
    for (ByteString& salt : result.get()) distinct.insert(std::move(salt));
  }
  EXPECT_EQ(distinct.size(), results.size() * 2 * scaled(80));
}

void expect_long_messages_work(Engine& engine, uint32_t key) {
  ByteString text(100000);
  system_random(text);
  const std::array<size_t, 5> sizes = {0, 96, 16384, 16385, text.size()};
  Batch batch;
  add_all_keys(batch, Operation::kSign);
  for (const size_t size : sizes) add_item(batch, key, Bytes(text).first(size));
  PiecewiseSource streamed(Bytes(text).first(5000), true);
  PiecewiseSource broken(text, false);
  add_item(batch, key, Bytes(text).first(5000)).source = &streamed;
  add_item(batch, key, {}).source = &broken;
  engine.process(batch);
  EXPECT_EQ(items_with(batch, Status::kUnreadable), std::vector<size_t>{6});

  // What was signed from memory is verified as a stream, and the reverse.
  batch.items.pop_back();
  Batch check;
  copy_for_verifying(batch, check);
  std::vector<PiecewiseSource> sources;
  sources.reserve(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    check.items[i].source = &sources.emplace_back(Bytes(text).first(sizes[i]), true);
  }
  engine.process(check);
  EXPECT_EQ(items_with(check, Status::kOk).size(), 6U);
  text.back() ^= 1;
  engine.process(check);
  EXPECT_EQ(items_with(check, Status::kBadSignature), std::vector<size_t>{4});
}

TEST_P(Engines, HashesLongAndStreamedMessagesOnTheHost) {
  for (uint32_t key = 0; key < tested().size(); key += GetParam() == Target::kEmulated ? 4 : 1) {
    SCOPED_TRACE(signers()[key].algorithm.name);
    expect_long_messages_work(*engine_, key);
  }
}

TEST_P(Engines, RefusesAFramingThatTheAlgorithmLacks) {
  for (const auto& [algorithm, pair] : one_of_each()) {
    Batch batch;
    add_key(batch, algorithm, pair.secret_key);
    add_item(batch, 0, {}).context = batch.add(ByteString(1));
    add_item(batch, 0, {}).framing = Framing::kPrehashed;
    add_item(batch, 0, ByteString(kMuBytes)).framing = Framing::kMu;
    add_item(batch, 0, ByteString(kMuBytes - 1)).framing = Framing::kMu;
    add_item(batch, 0, {}).context = batch.add(ByteString(kMaxContextBytes + 1));
    engine_->process(batch);
    const size_t taken =
        (algorithm.features.context ? 2 : 0) + (algorithm.features.external_mu ? 1 : 0);
    EXPECT_EQ(items_with(batch, Status::kOk).size(), taken);
    EXPECT_EQ(items_with(batch, Status::kBadFraming).size(), 5 - taken);
  }
}

TEST_P(Engines, GivesRandomKeysAndSignaturesAVerdict) {
  Batch batch;
  add_all_keys(batch, Operation::kSign);
  for (uint32_t key = 0; key < tested().size(); ++key) add_item(batch, key, {});
  cpu_->process(batch);

  // Noise over a random stretch of each, so that some get past the first checks.
  std::mt19937 random(5);
  const auto spoil = [&](Bytes good) {
    ByteString bytes(good.begin(), good.end());
    const size_t size = 1 + random() % std::min(size_t{2} << random() % 9, bytes.size() - 1);
    const size_t at = random() % 2 == 0 ? bytes.size() - size : random() % (bytes.size() - size);
    for (size_t i = 0; i < size; ++i) bytes[at + i] ^= static_cast<uint8_t>(1 + random() % 255);
    return bytes;
  };
  Batch check;
  Batch sign;
  add_all_keys(check, Operation::kVerify);
  for (size_t i = 0; i < scaled(1400); ++i) {
    const auto key = static_cast<uint32_t>(i % tested().size());
    const auto& [algorithm, pair] = signers()[key];
    add_item(check, key, {}, spoil(signature_of(batch, key)));
    add_item(check, add_key(check, algorithm, spoil(pair.public_key)), {},
             signature_of(batch, key));
    add_item(sign, add_key(sign, algorithm, spoil(pair.secret_key)), {});
  }
  engine_->process(check);
  EXPECT_EQ(
      items_with(check, Status::kBadSignature).size() + items_with(check, Status::kBadKey).size(),
      check.items.size());
  // Only ML-DSA's K and SLH-DSA's SK.prf can change and leave a key. Each is a key's second part.
  engine_->process(sign);
  for (const Item& item : sign.items) {
    const auto& [algorithm, pair] = signers()[item.key % tested().size()];
    const Bytes good = pair.secret_key;
    const Bytes spoilt = sign.input_at(sign.keys[item.key].encoded);
    const size_t part = is_slh_dsa(algorithm) ? good.size() / 4 : 32;
    const bool only_k = (algorithm.features.standard_seed || is_slh_dsa(algorithm)) &&
                        std::ranges::equal(good.first(part), spoilt.first(part)) &&
                        std::ranges::equal(good.subspan(2 * part), spoilt.subspan(2 * part));
    EXPECT_EQ(item.status, only_k ? Status::kOk : Status::kBadKey);
  }
}

TEST_P(Engines, RefusesDamagedSecretKeysAndSignsTheRest) {
  const Signer& signer = signers().front();
  const ByteString good(signer.pair.secret_key.begin(), signer.pair.secret_key.end());
  std::vector<ByteString> keys(8, good);
  keys[0].pop_back();
  keys[1][0] ^= 3;
  keys[2][10] ^= 4;     // f
  keys[3][500] ^= 4;    // g
  keys[4].back() ^= 1;  // F
  std::fill(keys[5].begin() + 1, keys[5].end(), 0);
  std::fill(keys[6].begin() + 769, keys[6].end(), 0);  // F = G = 0 is short, but no solution
  Batch batch;
  for (const ByteString& key : keys) {
    add_item(batch, add_key(batch, signer.algorithm, key, 100 + batch.keys.size()), {});
  }
  for (int round = 0; round < 2; ++round) {  // A refused key must not be cached as sound.
    engine_->process(batch);
    EXPECT_EQ(items_with(batch, Status::kBadKey).size(), 7U);
    EXPECT_EQ(items_with(batch, Status::kOk), std::vector<size_t>{7});
  }
}

TEST_P(Engines, RejectsEveryChangedCutOrExtendedSignature) {
  for (const char* name : {"falcon-512", "mitaka-512", "ml-dsa-44"}) {
    const auto key =
        static_cast<uint32_t>(std::ranges::find(tested(), find_algorithm(name)) - tested().begin());
    Batch batch;
    add_all_keys(batch, Operation::kSign);
    add_item(batch, key, {});
    cpu_->process(batch);
    const ByteString good = signature_of(batch, 0);

    Batch check;
    add_all_keys(check, Operation::kVerify);
    const size_t step = GetParam() == Target::kEmulated ? good.size() / 10 | 1 : 1;
    for (size_t bit = 0; bit < 8 * good.size(); bit += step) {
      ByteString changed = good;
      changed[bit / 8] ^= static_cast<uint8_t>(1 << bit % 8);
      add_item(check, key, {}, changed);
    }
    for (size_t size = 0; size < good.size() + 150; ++size) {
      ByteString resized = good;
      resized.resize(size);
      const bool padded_falcon = key == 0 && size == 666;
      if (size != good.size() && !padded_falcon) add_item(check, key, {}, resized);
    }
    engine_->process(check);
    EXPECT_EQ(items_with(check, Status::kBadSignature).size(), check.items.size()) << name;
  }
}

TEST_P(Engines, ReturnsTheHashesOfABatchWithNoItems) {
  Random random(1);
  HostBuffer text;
  text.resize(5000);
  std::ranges::copy(random_bytes(random, text.size()), text.data());
  Batch batch;
  batch.text = &text;
  std::vector<TextHash> tasks;
  tasks.reserve(300);
  for (uint32_t i = 0; i < 300; ++i) {
    tasks.push_back(
        {{i, i % 50 == 0 ? 4096 : i}, Batch::append(batch.input, i % 3 == 0 ? 32 : 64)});
  }
  batch.text_hashes =
      batch.add({reinterpret_cast<const uint8_t*>(tasks.data()), tasks.size() * sizeof(TextHash)});
  engine_->process(batch);
  for (const auto& [message, digest] : tasks) {
    const Sha2Kind hash = digest.size == 32 ? Sha2Kind::kSha256 : Sha2Kind::kSha512;
    EXPECT_EQ(to_hex(batch.input_at(digest)),
              to_hex(sha2_by_libcrypto(hash, {text.data() + message.offset, message.size})));
  }
}

TEST_P(Engines, TakesAnEmptyBatch) {
  Batch batch;
  EXPECT_EQ(engine_->process(batch), is_cpu(GetParam()) ? Backend::kCpu : Backend::kGpu);
  EXPECT_EQ(batch.output.size(), 0U);
}

GPUSIGN_TEST_EVERYWHERE(Engines);

}  // namespace
}  // namespace gpusign::test
