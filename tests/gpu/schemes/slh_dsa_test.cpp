// SLH-DSA: outside known answers, the trees that a key keeps, and what the self-check catches.
#include "gpu/kernel/host_launcher.h"
#include "gpu/schemes/slh_dsa/kernels.h"
#include "tests/support/direct_signer.h"
#include "tests/support/vectors.h"

namespace gpusign::test {
namespace {

using namespace slh_dsa;

const Algorithm& algorithm_of(size_t set) { return find_algorithm("slh-dsa-sha2-128s")[set]; }

constexpr size_t kQuickSet = 1;  // slh-dsa-sha2-128f
constexpr Params kQuick = parameter_set(kQuickSet);

class SlhDsaVectors : public OnVectors {
 protected:
  // Scalar hashing takes seconds over a signature of an 's' set. The vector sets run the same
  // kernels, so the scalar targets sign with the 'f' sets and only the quickest 's' one.
  static std::vector<Row> affordable_rows(const std::string& file) {
    std::vector<Row> cases = rows("slh-dsa/" + file);
    if (GetParam() != Target::kCpu && GetParam() != Target::kEmulated) return cases;
    std::erase_if(cases, [&](const Row& row) {
      const std::string& name = row.at("alg");
      return name.ends_with('s') && (name != "slh-dsa-sha2-128s" || file != "prehash-sign.jsonl");
    });
    return cases;
  }
};

// The root is right if the key is found sound, and NIST's seeds are the rest of the key.
TEST_P(SlhDsaVectors, Keygen) {
  const std::vector<Row> cases = affordable_rows("keygen.jsonl");
  const auto device = open_device(GetParam());
  for (const Row& row : cases) {
    SCOPED_TRACE(row.at("id"));
    const Algorithm& algorithm = *find_algorithm(row.at("alg"));
    EXPECT_TRUE(row.at("sk_hex").starts_with(row.at("seed_hex")));
    if (is_cpu(GetParam())) {
      EXPECT_EQ(derive_public_key(algorithm, bytes_of(row, "sk_hex")), bytes_of(row, "pk_hex"));
    } else {
      const DirectSigner expects_it_sound(*device, device->kernels(*algorithm.scheme).sign,
                                          algorithm, bytes_of(row, "sk_hex"));
    }
  }
}

TEST_P(SlhDsaVectors, Verify) { expect_verdicts(rows("slh-dsa/verify.jsonl")); }

TEST_P(SlhDsaVectors, SignDeterministically) {
  for (const char* file : {"sign.jsonl", "prehash-sign.jsonl"}) {
    expect_signatures(affordable_rows(file));
  }
}

// R and the digest, as HashMessage makes them from `opt_rand`.
LongMessage digest_with(Params p, const ByteString& key, const Framed& framed,
                        const ByteString& opt_rand) {
  Batch padded;
  framed.add_to(padded, 0);
  Task task{};
  task.message = padded.input_at(padded.items[0].message).data();
  task.context = padded.input_at(padded.items[0].context).data();
  task.message_size = static_cast<uint16_t>(framed.message.size());
  task.context_size = static_cast<uint8_t>(framed.context.size());
  Digest addrnd{};
  copy_words(addrnd.bytes(), opt_rand.data(), p.n);
  Digest randomizer{};
  task.signature = randomizer.bytes();
  write_randomizer(p, task, key.data(), &addrnd);
  const uint8_t* public_key = &key[p.public_key_at()];
  return {randomizer,
          finish_h_msg(p, randomizer.bytes(), public_key,
                       hash_text(p, h_msg_prefix(p, randomizer.bytes(), public_key), &task))};
}

TEST_P(SlhDsaVectors, SignHedged) {
  const auto device = open_device(GetParam());
  int tried = 0;
  for (const Row& row : affordable_rows("sign.jsonl")) {
    if (row.at("deterministic") == "true") continue;
    const Algorithm& algorithm = *find_algorithm(row.at("alg"));
    const ByteString key = bytes_of(row, "sk_hex");
    const LongMessage digest = digest_with(parameter_set(&algorithm - &algorithm_of(0)), key,
                                           Framed(row), bytes_of(row, "rnd_hex"));
    DirectSigner signer(*device, device->kernels(*algorithm.scheme).sign, algorithm, key);
    const auto made = signer.sign({digest.randomizer.bytes(), sizeof digest}, 1,
                                  std::array<std::byte, sizeof(ChaChaKey)>{}, Framing::kMu);
    EXPECT_EQ(made[0].result, Result::kAccepted);
    EXPECT_TRUE(made[0].signature == bytes_of(row, "sig_hex")) << row.at("id");
    ++tried;
  }
  EXPECT_GT(tried, 0);
}

GPUSIGN_TEST_EVERYWHERE(SlhDsaVectors);

// Gives its text; from the second reading on, `later`.
class TextSource : public MessageSource {
 public:
  TextSource(Bytes text, Bytes later) : text_(text), later_(later) {}
  bool read(const Sink& sink) override {
    sink(std::exchange(text_, later_));
    return true;
  }

 private:
  Bytes text_;
  Bytes later_;
};

// The host's streaming hashes against the kernels' own, over every place of the padding.
TEST(SlhDsaMessages, AStreamGivesTheRandomizerAndDigestOfAShortMessage) {
  const ChaChaKey secret = {9};
  const StreamCoins coins(&secret, 5);
  const Digest addrnd = draw_addrnd(coins);
  for (size_t set = 0; set < kSetCount; set += 2) {
    const Params p = parameter_set(set);
    ByteString key(size_t{4} * p.n);
    system_random(key);
    Framed framed(Row{{"ctx_hex", "c0ffee"}});
    for (; framed.message.size() < 140; framed.message.push_back(key[framed.message.size() % 7])) {
      TextSource source(framed.message, framed.message);
      std::array<uint8_t, kMaxDigestBytes> out{};
      ASSERT_TRUE(algorithm_of(set).scheme->digest(
          {Operation::kSign, key, {}, framed.context, false, coins, source}, out));
      const auto streamed = load_aligned<LongMessage>(out.data());
      const LongMessage whole = digest_with(p, key, framed, {addrnd.bytes(), addrnd.bytes() + p.n});
      EXPECT_TRUE(same_words(streamed.randomizer.bytes(), whole.randomizer.bytes(), p.n) &&
                  streamed.digest.words == whole.digest.words)
          << set << ", " << framed.message.size();
    }
  }
}

class SlhDsa : public OnTarget {
 protected:
  const Algorithm& algorithm_ = algorithm_of(kQuickSet);
  const KeyPair pair_ = seeded_key(algorithm_, 1);
};

TEST_P(SlhDsa, StreamsSignAsShortMessagesDoUnlessTheyChangeBetweenReadings) {
  for (const bool deterministic : {false, true}) {
    const auto sign = [&](MessageSource* source) {
      EngineContext context(1, ChaChaKey{3});
      Batch batch;
      batch.deterministic = deterministic;
      add_item(batch, add_key(batch, algorithm_, pair_.secret_key), as_bytes("one")).source =
          source;
      open_engine(GetParam(), context)->process(batch);
      return std::pair(batch.items[0].status, signature_of(batch, 0));
    };
    TextSource steady(as_bytes("one"), as_bytes("one"));
    TextSource changing(as_bytes("one"), as_bytes("two"));
    const auto made = sign(&steady);
    EXPECT_TRUE(made.first == Status::kOk && made == sign(nullptr));
    EXPECT_TRUE(sign(&changing) == std::pair(Status::kUnreadable, ByteString()));
  }
}

TEST_P(SlhDsa, RejectsAChangeInAnyPartOfASignature) {
  EngineContext context(2);
  Batch batch;
  add_item(batch, add_key(batch, algorithm_, pair_.secret_key), {});
  make_cpu_engine(context)->process(batch);
  const ByteString good = signature_of(batch, 0);

  Batch check;
  check.operation = Operation::kVerify;
  add_key(check, algorithm_, pair_.public_key);
  const bool slow = GetParam() == Target::kCpu || GetParam() == Target::kEmulated;
  for (size_t at = 0; at < good.size(); at += slow ? 331 : kQuick.n - 1) {
    ByteString changed = good;
    changed[at] ^= static_cast<uint8_t>(1 << at % 8);
    add_item(check, 0, {}, changed);
    if (at % 7 == 0) add_item(check, 0, {}, good);
  }
  add_item(check, 0, {}, Bytes(good).first(good.size() - kQuick.n));
  open_engine(GetParam(), context)->process(check);
  for (const Item& item : check.items) {
    const bool same = std::ranges::equal(check.input_at(item.signature), good);
    EXPECT_EQ(item.status, same ? Status::kOk : Status::kBadSignature);
  }
}

// Signs once, and then again with each tree that the key has kept damaged in turn. Gives how many
// those were, and the signature.
std::pair<int, ByteString> sign_over_kept_trees(DirectSigner signer) {
  const auto sign = [&] { return signer.sign({}, 1, std::array<std::byte, 32>{}).front(); };
  const ByteString before = signer.expanded_key().read<uint8_t>();
  const auto first = sign();
  const ByteString after = signer.expanded_key().read<uint8_t>();
  EXPECT_TRUE(first.result == Result::kAccepted && first.signature == sign().signature);

  int kept = 0;
  for (size_t root = SigningKey::kTreesAt + kQuick.n; root < after.size();
       root += heap_bytes(kQuick, kQuick.height)) {
    if (same_words(&before[root], &after[root], kQuick.n)) continue;
    ++kept;
    ByteString damaged = after;
    damaged[root] ^= 1;
    signer.expanded_key().write(damaged.data());
    EXPECT_EQ(sign().result, Result::kRejected);
  }
  return {kept, first.signature};
}

TEST_P(SlhDsa, AKeyKeepsItsTopTreesAndAFaultInOneIsCaught) {
  const auto device = open_device(GetParam());
  const Kernels& kernels = device->kernels(*algorithm_.scheme);
  const auto [kept, signature] =
      sign_over_kept_trees({*device, kernels.sign, algorithm_, pair_.secret_key});
  EXPECT_EQ(kept, 3);
  EXPECT_TRUE(sign_over_kept_trees({*device, kernels.sign_busy, algorithm_, pair_.secret_key}) ==
              std::pair(6, signature));
}

GPUSIGN_TEST_EVERYWHERE(SlhDsa);

// One hash, chosen by its address, gives a wrong result the first time that it is computed.
struct Fault {
  static inline Adrs adrs;
  static inline AddressType type;
  static inline bool pending;

  static void compress(const Sliced<uint32_t, 8>& from, const Sliced<uint32_t, 16>& block,
                       Sliced<uint32_t, 8>& to, int lanes) {
    lane_hashes().sha256(from, block, to, lanes);
    for (int l = 0; l < lanes && pending; ++l) {
      if (block[0][l] >> 24 == adrs.layer && (block[2][l] >> 16 & 255) == type &&
          block[3][l] >> 16 == adrs.key_pair && block[4][l] >> 16 == 0) {
        to[0][l] ^= 1;
        pending = false;
      }
    }
  }
};

// Spoils one leaf, by default one that the signature does not open, so that only its root is wrong.
// Gives the outcome of signing, and then that of verifying what was written.
std::pair<Result, Result> sign_with_fault(int layer, bool deterministic, uint32_t leaf = 0) {
  using R = Routines<HasherOf<kQuickSet, kHashLanes>, HostLauncher>;
  static const KeyPair pair = seeded_key(algorithm_of(kQuickSet), 2);
  const LaneHashes faulty = {Fault::compress, nullptr, nullptr};
  ByteString key(SigningKey::bytes(kQuick));
  const KeyTask key_task = {pair.secret_key.data(), key.data(), nullptr};
  Outcome outcome{};
  R::expand(kQuick, &lane_hashes(), nullptr, {&key_task, &outcome, 1});

  LongMessage digest{};
  digest.digest.words.fill(~uint64_t{0});  // Opens the last leaf of every tree.
  const bool fors = layer < 0;
  Fault::adrs = {0, static_cast<uint32_t>(fors ? 0 : layer), fors ? 7U : leaf};
  Fault::type = fors ? kForsPrf : kWotsPrf;
  Fault::pending = true;
  ByteString signature(kQuick.signature_bytes());
  ByteString scratch(signing_scratch_bytes(kQuick) + 8);
  Task task = {key.data(), digest.randomizer.bytes(), nullptr, signature.data(), 0, 0, 0, 0, false,
               true};
  const Wave wave = {&task, &outcome, scratch.data(), 1, nullptr, 0, deterministic};
  R::sign(kQuick, &faulty, nullptr, wave);
  EXPECT_FALSE(Fault::pending);
  const Result signing = outcome.result;
  task.key = pair.public_key.data();
  R::verify(kQuick, &lane_hashes(), nullptr, wave);
  return {signing, outcome.result};
}

TEST(SlhDsaFaults, AWrongRootVerifiesButIsCaughtWhereSignaturesMayMeet) {
  for (const int layer : {-1, 0, 7, 8, 17, 20}) {
    EXPECT_EQ(sign_with_fault(layer, true), std::pair(Result::kRejected, Result::kAccepted))
        << layer;
    // The limit that the manual states: layer 8 has 2^39 trees, and layer 7 has 2^42.
    const Result hedged = layer >= 8 ? Result::kRejected : Result::kAccepted;
    EXPECT_EQ(sign_with_fault(layer, false), std::pair(hedged, Result::kAccepted)) << layer;
  }
}

TEST(SlhDsaFaults, AWrongSigningLeafIsCaughtThoughBothBuildsShareIt) {
  for (const int layer : {0, 8, 20}) {
    EXPECT_EQ(sign_with_fault(layer, false, 7), std::pair(Result::kRejected, Result::kRejected))
        << layer;
  }
}

// One call of the compression function for tree nodes goes wrong, in all its lanes alike.
TEST(SlhDsaFaults, OneBadVectorInstructionReleasesNoWrongSignature) {
  static int calls_left;
  static constexpr LaneHashes kFaulty = {
      [](const Sliced<uint32_t, 8>& from, const Sliced<uint32_t, 16>& block,
         Sliced<uint32_t, 8>& to, int lanes) {
        lane_hashes().sha256(from, block, to, lanes);
        if ((block[2][0] >> 16 & 0xff) != kTree || calls_left-- != 0) return;
        for (uint32_t& word : to[0]) word ^= 1;
      },
      nullptr, nullptr};
  const Algorithm& algorithm = algorithm_of(kQuickSet);
  Routine routine = algorithm.scheme->cpu_kernels().sign;
  routine.run = [](Queue queue, const Wave& given) {
    Wave wave = given;
    wave.deterministic = true;
    Routines<HasherOf<kQuickSet, kHashLanes>, HostLauncher>::sign(kQuick, &kFaulty, queue, wave);
  };
  const KeyPair pair = seeded_key(algorithm, 1);
  const auto device = open_device(Target::kCpu);
  const auto sign = [&](int faulty_call) {
    calls_left = faulty_call;
    return DirectSigner(*device, routine, algorithm, pair.secret_key).sign({}, 1, {}).front();
  };
  const ByteString good = sign(-1).signature;
  const int calls = -1 - calls_left;
  EXPECT_GT(calls, 20);
  for (int call = 0; call < calls; ++call) {
    const auto [result, signature] = sign(call);
    EXPECT_TRUE(result == Result::kRejected || signature == good) << call;
  }
}

}  // namespace
}  // namespace gpusign::test
