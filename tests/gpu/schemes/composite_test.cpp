// Composite ML-DSA in each engine. composite.bats has the draft's vectors, and a peer.
#include "gpu/schemes/composite/composite.h"

#include <deque>

#include "tests/support/quick_signers.h"
#include "tests/support/targets.h"

namespace gpusign::test {
namespace {

struct Signer {
  const Algorithm& algorithm;
  KeyPair pair;
};

// Each hash and each way of checking a classical half, after an algorithm that is no composite.
const std::vector<Signer>& signers() {
  static const auto all = [] {
    std::vector<Signer> made;
    for (const char* name : {"ml-dsa-44", "mldsa44-ecdsa-p256-sha256", "mldsa44-rsa2048-pss-sha256",
                             "mldsa65-ecdsa-p384-sha512", "mldsa87-ed448-shake256"}) {
      made.push_back({*find_algorithm(name), seeded_key(*find_algorithm(name), 1)});
    }
    return made;
  }();
  return all;
}

std::vector<Status> statuses_of(const Batch& batch) {
  std::vector<Status> statuses;
  statuses.reserve(batch.items.size());
  for (const Item& item : batch.items) statuses.push_back(item.status);
  return statuses;
}

class WholeSource : public MessageSource {
 public:
  WholeSource(Bytes bytes, bool works) : bytes_(bytes), works_(works) {}
  bool read(const Sink& sink) override {
    sink(bytes_);
    return works_;
  }

 private:
  Bytes bytes_;
  bool works_;
};

class Composites : public OnTarget {
 protected:
  void SetUp() override {
    OnTarget::SetUp();
    if (IsSkipped()) return;
    engine_ = open_engine(GetParam(), context_);
    check_.operation = Operation::kVerify;
    for (const auto& [algorithm, pair] : signers()) {
      add_key(batch_, algorithm, pair.secret_key, batch_.keys.size() + 1);
      add_key(check_, algorithm, pair.public_key, check_.keys.size() % 2 * check_.keys.size());
    }
  }

  void expect_to_verify(Status status, uint32_t key, Bytes message, Bytes signature,
                        Bytes context = {}) {
    add_item(check_, key, message, signature).context = check_.add(context);
    expected_.push_back(status);
  }

  // A batch comes back as it was given, so it can be done again.
  void verify() {
    const std::pair sizes(check_.keys.size(), check_.input.size());
    for (int round = 0; round < 2; ++round) {
      engine_->process(check_);
      EXPECT_EQ(statuses_of(check_), expected_);
      EXPECT_EQ(std::pair(check_.keys.size(), check_.input.size()), sizes);
    }
  }

  EngineContext context_{2};
  std::unique_ptr<Engine> engine_;
  Batch batch_;
  Batch check_;
  std::vector<Status> expected_;
  Random random_{1};
};

TEST_P(Composites, AreValidOnlyIfBothHalvesAre) {
  const Bytes message = as_bytes("message");
  for (uint32_t key = 1; key < signers().size(); ++key) {
    batch_.items.clear();
    for (const Bytes text : {message, message, as_bytes("another")}) add_item(batch_, key, text);
    engine_->process(batch_);
    const size_t cut = signers()[key].algorithm.composite->ml_dsa().signature_bytes;
    const auto first = [&](size_t i) {
      return batch_.output_at(batch_.items[i].signature).first(cut);
    };
    const auto second = [&](size_t i) {
      return batch_.output_at(batch_.items[i].signature).subspan(cut);
    };
    expect_to_verify(Status::kOk, key, message, signature_of(batch_, 0));
    expect_to_verify(Status::kOk, key, message, joined({first(0), second(1)}));
    std::vector<ByteString> bad = {joined({first(0), second(2)}),
                                   joined({first(2), second(0)}),
                                   joined({second(0), first(0)}),
                                   joined({first(0)}),
                                   joined({second(0)}),
                                   joined({first(0), second(0).first(second(0).size() - 1)}),
                                   joined({first(0), second(0), ByteString(1)})};
    for (const size_t at : {random_() % cut, cut + random_() % second(0).size()}) {
      bad.emplace_back(signature_of(batch_, 0))[at] ^= 1;
    }
    for (const ByteString& signature : bad) {
      expect_to_verify(Status::kBadSignature, key, message, signature);
    }
    expect_to_verify(Status::kBadSignature, key, message, signature_of(batch_, 0), ByteString(1));
  }
  verify();
}

TEST_P(Composites, TakeAnyMessageAndContextInAMixedBatch) {
  const ByteString text = random_bytes(random_, 40000);
  const std::array<size_t, 7> sizes = {0, 55, 56, 111, 112, 1000, text.size()};
  for (uint32_t i = 0; i < sizes.size() * signers().size(); ++i) {
    add_item(batch_, static_cast<uint32_t>(i % signers().size()),
             Bytes(text).first(sizes.at(i % sizes.size())))
        .context = batch_.add(Bytes(text).last(i * 51 % 256));
  }
  engine_->process(batch_);
  std::deque<WholeSource> sources;
  for (size_t i = 0; i < batch_.items.size(); ++i) {
    const Item& item = batch_.items[i];
    const Bytes message = batch_.input_at(item.message);
    const bool is_readable = i % 4 != 3;
    expect_to_verify(is_readable ? Status::kOk : Status::kUnreadable, item.key, message,
                     signature_of(batch_, i), batch_.input_at(item.context));
    if (i % 2 == 1) check_.items.back().source = &sources.emplace_back(message, is_readable);
  }
  verify();
}

// The engine hashes these messages, which start at every address and end anywhere in a block.
TEST_P(Composites, VerifyFromTheInputsOwnText) {
  const std::array<uint32_t, 4> keys = {1, 3, 1, 4};
  for (size_t size = 0; size < 140; size += GetParam() == Target::kEmulated ? 7 : 1) {
    for (const uint32_t key : keys) add_item(batch_, key, random_bytes(random_, size));
  }
  make_cpu_engine(context_)->process(batch_);
  HostBuffer text;
  check_.text = &text;
  const auto append = [&](Bytes bytes) {
    const size_t at = text.size();
    text.resize(at + bytes.size());
    std::ranges::copy(bytes, text.data() + at);
    return check_.place_in_text({text.data() + at, bytes.size()});
  };
  for (size_t i = 0; i < batch_.items.size(); ++i) {
    expect_to_verify(i % 4 == 2 ? Status::kBadSignature : Status::kOk, batch_.items[i].key, {}, {});
    Item& item = check_.items.back();
    item.signature = append(signature_of(batch_, i));
    item.message = append(batch_.input_at(batch_.items[i].message));
    item.message.size += i % 4 == 2 ? 1 : 0;
    item.message_coding = item.signature_coding = Coding::kBytes;
  }
  verify();
}

TEST_P(Composites, RefuseOtherFramingsAndDamagedKeys) {
  for (const auto& [algorithm, pair] : std::span(signers()).subspan(1)) {
    Batch batch;
    add_key(batch, algorithm, pair.secret_key);
    add_item(batch, 0, ByteString(kMuBytes)).framing = Framing::kMu;
    add_item(batch, 0, ByteString(43)).framing = Framing::kPrehashed;
    add_item(batch, 0, {}).context = batch.add(ByteString(kMaxContextBytes + 1));
    const Bytes key = pair.secret_key;
    add_item(batch, add_key(batch, algorithm, key.first(key.size() - 1)), {});
    add_item(batch, add_key(batch, algorithm, joined({key, ByteString(1)})), {});
    add_item(batch, add_key(batch, algorithm, key.first(kSeedBytes)), {});
    add_item(batch, 0, {});
    engine_->process(batch);
    using enum Status;
    EXPECT_EQ(statuses_of(batch),
              std::vector({kBadFraming, kBadFraming, kBadFraming, kBadKey, kBadKey, kBadKey, kOk}));

    ByteString damaged = pair.public_key;
    damaged.back() ^= 1;  // The point leaves its curve, or the exponent becomes even.
    const Status status = algorithm.name.ends_with("shake256") ? kBadSignature : kBadKey;
    expect_to_verify(status, add_key(check_, algorithm, damaged), {}, signature_of(batch, 6));
  }
  verify();
}

INSTANTIATE_TEST_SUITE_P(Targets, Composites,
                         testing::Values(Target::kCpu, Target::kEmulated, Target::kGpu),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace gpusign::test
