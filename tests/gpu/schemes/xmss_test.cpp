// XMSS in the engine: outside known answers, and what it does with the leaves that it is given.
#include "gpu/api/stateful.h"
#include "gpu/schemes/xmss/keys.h"
#include "tests/support/vectors.h"

namespace gpusign::test {
namespace {

const Algorithm& small() { return *find_algorithm("xmss-sha2_10_256"); }

TreeKey generate(const Row& row) {
  WorkerPool pool(std::thread::hardware_concurrency());
  const ByteString seeds = bytes_of(row, "seed_hex");
  return generate_tree_key(*find_algorithm(row.at("alg")), Bytes(seeds).first<kTreeSeedBytes>(),
                           pool);
}

// Each is made once, with the best instructions, whichever target asks first.
const TreeKey& key_of(const Row& row) {
  static std::map<std::string, TreeKey> made;
  const auto [place, is_new] = made.try_emplace(row.at("alg") + row.at("seed_hex"));
  if (is_new) {
    const InstructionSet set = instruction_set_in_use();
    force_instruction_set(instruction_set_of(Target::kGpu));
    place->second = generate(row);
    force_instruction_set(set);
  }
  return place->second;
}

bool is_tall(const Row& row) { return find_algorithm(row.at("alg")) != &small(); }

// With the row's own root and path in place of a tree.
void add_without_tree(Batch& batch, const Row& row) {
  const ByteString seeds = bytes_of(row, "seed_hex");
  ByteString key = bytes_of(row, "pk_hex");
  key.resize(xmss::kSecretKeyBytes);
  std::copy_n(seeds.begin(), 2 * xmss::kNodeBytes, &key[xmss::kSkSeedAt]);
  xmss::store_node(&key[xmss::kChecksumAt], xmss::checksum_of(key.data()));
  ByteString leaf = bytes_of(row, "sig_hex");
  leaf.erase(leaf.begin() + xmss::kRandomizerAt, leaf.begin() + xmss::kAuthAt);
  Item& item = add_item(batch, add_key(batch, *find_algorithm(row.at("alg")), key),
                        bytes_of(row, "msg_hex"));
  item.context = batch.add(leaf);
}

class XmssVectors : public OnVectors {
 protected:
  static void expect_answers(const std::function<bool(const Row&)>& gets_tree) {
    for (const Row& row : rows("xmss/keygen.jsonl")) {
      if (!gets_tree(row)) continue;
      EXPECT_EQ(to_hex(key_of(row).pair.public_key), row.at("pk_hex")) << row.at("id");
    }
    const std::vector<Row> cases = rows("xmss/sign.jsonl");
    Batch batch;
    for (const Row& row : cases) {
      if (!gets_tree(row)) {
        add_without_tree(batch, row);
        continue;
      }
      const auto& [pair, tree] = key_of(row);
      const uint32_t key = add_key(batch, *find_algorithm(row.at("alg")), pair.secret_key);
      give_leaf(batch, add_item(batch, key, bytes_of(row, "msg_hex")), tree,
                std::stoi(row.at("index")));
    }
    process(batch);
    for (size_t i = 0; i < cases.size(); ++i) {
      EXPECT_EQ(to_hex(signature_of(batch, i)), cases[i].at("sig_hex")) << cases[i].at("id");
    }
  }
};

TEST_P(XmssVectors, KeygenAndSign) {
  expect_answers([](const Row& row) { return !is_tall(row); });
  if (!is_cpu(GetParam())) return;
  const Row row = rows("xmss/keygen.jsonl").front();
  EXPECT_EQ(generate(row).tree, key_of(row).tree);
}

TEST_P(XmssVectors, Verify) { expect_verdicts(rows("xmss/verify.jsonl")); }

GPUSIGN_TEST_EVERYWHERE(XmssVectors);

// A tall tree takes a core ten seconds, so only a machine with a card makes the second one.
class XmssTallVectors : public XmssVectors {};

TEST_P(XmssTallVectors, KeygenAndSign) {
  expect_answers(
      [](const Row& row) { return row.at("id") != "liboqs-16" || GetParam() == Target::kGpu; });
}

GPUSIGN_TEST_ON(XmssTallVectors, Target::kEmulated, Target::kGpu);

// It gives other bytes at each reading.
class ChangingSource : public MessageSource {
 public:
  bool read(const Sink& sink) override {
    sink(ByteString(100, ++readings));
    return readings != 3;
  }
  uint8_t readings = 0;
};

class Xmss : public OnTarget {
 protected:
  static const TreeKey& key() {
    return key_of({{"alg", "xmss-sha2_10_256"}, {"seed_hex", std::string(192, '7')}});
  }
  static void process(Batch& batch) {
    EngineContext context(1);
    open_engine(GetParam(), context)->process(batch);
  }
  static Item& add(Batch& batch, uint32_t leaf) {
    if (batch.keys.empty()) add_key(batch, small(), key().pair.secret_key);
    Item& item = add_item(batch, 0, as_bytes("message"));
    give_leaf(batch, item, key().tree, leaf);
    return item;
  }
};

TEST_P(Xmss, SignsOnlyWithTheLeafThatItIsGiven) {
  Batch batch;
  for (const uint32_t leaf : {0, 682, 1023}) add(batch, leaf);
  add(batch, 1).has_leaf = false;
  add(batch, 3).framing = Framing::kPrehashed;
  add(batch, 2).context = {};
  batch.items.emplace_back();
  process(batch);
  EXPECT_EQ(xmss::load_word(signature_of(batch, 1).data()), 682U);
  for (size_t i = 0; i < batch.items.size(); ++i) {
    EXPECT_EQ(batch.items[i].status, i < 3 ? Status::kOk : Status::kBadFraming);
    EXPECT_EQ(signature_of(batch, i).size(), i < 3 ? 2500U : 0U);
  }
  EXPECT_THROW(add(batch, 1024), EngineError);
}

// As when the GPU overtakes the CPU.
TEST_P(Xmss, ABatchThatRunsAgainKeepsOnlyItsLastSignatures) {
  Batch batch;
  ChangingSource source;
  add(batch, 5);
  add(batch, 6).source = &source;
  EngineContext context(1);
  make_cpu_engine(context)->process(batch);
  const std::array first = {signature_of(batch, 0), signature_of(batch, 1)};
  const size_t output_bytes = batch.output.size();

  process(batch);
  EXPECT_EQ(source.readings, 2);
  EXPECT_EQ(signature_of(batch, 0), first[0]);
  EXPECT_NE(signature_of(batch, 1), first[1]);
  EXPECT_EQ(batch.output.size(), output_bytes);

  process(batch);
  EXPECT_EQ(batch.items[1].status, Status::kUnreadable);
  EXPECT_TRUE(signature_of(batch, 1).empty());
}

TEST_P(Xmss, AWrongPathFailsTheSelfCheck) {
  Batch batch;
  batch.input_at(add(batch, 9).context).back() ^= 1;
  EXPECT_THROW(process(batch), EngineError);
}

// The kernels pad a message themselves, and the host's hash is another's code.
TEST_P(Xmss, HashesMessagesOfEveryLengthAsTheHostDoes) {
  Batch batch;
  std::vector<size_t> sizes = {0, 1, 2, 3, 4, 54, 55, 56, 57, 63, 64, 65, 119, 120, 128};
  for (const size_t size : sizes) {
    const Slice message = batch.add(ByteString(size + 8, 0xff));
    add(batch, static_cast<uint32_t>(size)).message = {message.offset, static_cast<uint32_t>(size)};
  }
  process(batch);

  struct Ones : MessageSource {
    bool read(const Sink& sink) override {
      sink(ByteString(size, 0xff));
      return true;
    }
    size_t size = 0;
  };
  std::vector<Ones> sources(sizes.size());
  Batch check;
  check.operation = Operation::kVerify;
  add_key(check, small(), key().pair.public_key);
  for (size_t i = 0; i < sizes.size(); ++i) {
    sources[i].size = sizes[i];
    add_item(check, 0, {}, signature_of(batch, i)).source = &sources[i];
  }
  process(check);
  for (const Item& item : check.items) EXPECT_EQ(item.status, Status::kOk);
}

GPUSIGN_TEST_EVERYWHERE(Xmss);

}  // namespace
}  // namespace gpusign::test
