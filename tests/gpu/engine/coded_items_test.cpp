// Items whose message and signature are left in the input's text, for the engine to decode.
#include <random>

#include "tests/support/batches.h"
#include "tests/support/targets.h"

namespace gpusign::test {
namespace {

constexpr std::array kCodings = {Coding::kBytes, Coding::kHex, Coding::kBase64};

std::string spell(Coding coding, Bytes bytes) {
  if (coding == Coding::kHex) return to_hex(bytes);
  if (coding == Coding::kBytes) return std::string(as_text(bytes));
  std::string text(base64_size(bytes.size()), '\0');
  encode_base64(bytes, text.data());
  return std::string(without_padding(text));
}

ByteString random_bytes(size_t size, std::mt19937& random) {
  ByteString bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
  return bytes;
}

// Sound text of every short length; then every character in turn, at the end and elsewhere.
std::vector<std::pair<Coding, std::string>> sample_texts() {
  std::mt19937 random(1);
  std::vector<std::pair<Coding, std::string>> texts;
  for (const Coding coding : kCodings) {
    for (size_t size = 0; size < 40; ++size) {
      const std::string text = spell(coding, random_bytes(size, random));
      texts.insert(texts.end(), {{coding, text}, {coding, text + 'A'}});
    }
    for (int character = 0; character < 2 * 256; ++character) {
      std::string text = spell(coding, random_bytes(1 + random() % 600, random));
      (character < 256 ? text.back() : text[random() % text.size()]) = static_cast<char>(character);
      texts.emplace_back(coding, text);
    }
  }
  std::ranges::shuffle(texts, random);
  return texts;
}

// A batch with a text of its own.
struct CodedBatch : Batch {
  CodedBatch() {
    operation = Operation::kVerify;
    text = &own_text;
  }

  // With no padding between them, so that they come at every alignment.
  Slice add_text(std::string_view characters) {
    const size_t offset = own_text.size();
    own_text.resize(offset + characters.size() + 1);
    std::ranges::copy(characters, own_text.data() + offset);
    return {static_cast<uint32_t>(offset), static_cast<uint32_t>(characters.size())};
  }

  void add_coded(uint32_t key, Coding coding, std::string_view message,
                 std::string_view signature) {
    Item& item = items.emplace_back();
    item.key = key;
    item.message = add_text(message);
    item.signature = add_text(signature);
    item.message_coding = item.signature_coding = coding;
  }

  HostBuffer own_text;
};

class CodedItems : public OnTarget {
 protected:
  ByteString sign(const Algorithm& algorithm, const KeyPair& pair, Bytes message) {
    Batch batch;
    add_item(batch, add_key(batch, algorithm, pair.secret_key), message);
    make_cpu_engine(context)->process(batch);
    return signature_of(batch, 0);
  }

  EngineContext context{2, ChaChaKey{}};
};
GPUSIGN_TEST_EVERYWHERE(CodedItems);

TEST_P(CodedItems, TheDeviceDecodesWhatTheHostDoesAndNothingElse) {
  const auto texts = sample_texts();
  CodedBatch batch;
  std::vector<TextTask> tasks(texts.size());
  uint32_t room = 0;
  for (size_t i = 0; i < texts.size(); ++i) {
    const Slice slice = batch.add_text(texts[i].second);
    tasks[i][i % 2] = {slice.offset, room, slice.size & 0xffffff, texts[i].first};
    room += static_cast<uint32_t>(Batch::padded(slice.size));
  }
  const auto device = open_device(GetParam());
  const DeviceArray text(*device, Bytes(batch.own_text.data(), batch.own_text.size()));
  const DeviceArray on_device(*device, std::span<const TextTask>(tasks));
  const DeviceArray out(*device, Bytes(ByteString(room)));
  const DeviceArray answers(*device, tasks.size());
  const auto stream = device->open_stream();
  device->decode_text(stream->queue(),
                      {on_device.address<TextTask>(), text.address(), out.address(),
                       answers.address<bool>(), static_cast<uint32_t>(tasks.size())});
  stream->wait();

  const auto bytes = out.read<uint8_t>();
  const auto well_formed = answers.read<uint8_t>();
  for (size_t i = 0; i < texts.size(); ++i) {
    const TextPart part = tasks[i][i % 2];
    const auto expected = batch.decoded({part.offset, part.size}, part.coding);
    ASSERT_EQ(well_formed[i] != 0, expected.has_value()) << texts[i].second;
    if (!expected) continue;
    EXPECT_EQ(to_hex(Bytes(bytes).subspan(part.out, expected->size())), to_hex(*expected));
  }
  EXPECT_GT(std::ranges::count(well_formed, 0), 700);
}

TEST_P(CodedItems, GetTheVerdictsOfTheirBytes) {
  std::mt19937 random(2);
  CodedBatch batch;
  std::vector<Status> expected;
  for (const char* name : {"falcon-512", "ml-dsa-44", "hawk-512", "slh-dsa-sha2-128f"}) {
    const Algorithm& algorithm = *find_algorithm(name);
    const KeyPair pair = seeded_key(algorithm, 1);
    const uint32_t key = add_key(batch, algorithm, pair.public_key);
    for (const Coding coding : kCodings) {
      ByteString message = random_bytes(coding == Coding::kHex ? kLongestSentMessage : 33, random);
      const ByteString signature = sign(algorithm, pair, message);
      batch.add_coded(key, coding, spell(coding, message), spell(coding, signature));
      add_item(batch, key, message, signature);
      message.back() ^= 1;
      batch.add_coded(key, coding, spell(coding, message), spell(coding, signature));
      batch.add_coded(key, coding, "", std::string(size_t{1} << 20, 'A'));
      expected.insert(expected.end(),
                      {Status::kOk, Status::kOk, Status::kBadSignature, Status::kBadSignature});
    }
  }
  open_engine(GetParam(), context)->process(batch);
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_EQ(batch.items[i].status, expected[i]) << i;
}

// Each of these would give the signed bytes, if its flaw were overlooked.
TEST_P(CodedItems, AreBadIfTheyDoNotDecode) {
  const Algorithm& algorithm = *find_algorithm("ml-dsa-44");
  const KeyPair pair = seeded_key(algorithm, 1);
  const ByteString signature = sign(algorithm, pair, ByteString{0xff});
  const std::string hex = spell(Coding::kHex, signature);
  const std::string base64 = spell(Coding::kBase64, signature);
  CodedBatch batch;
  const uint32_t key = add_key(batch, algorithm, pair.public_key);
  batch.add_coded(key, Coding::kHex, "fF", hex);
  batch.add_coded(key, Coding::kBase64, "_w", base64);
  for (const char* message : {"ff0", "gf", "fg"}) batch.add_coded(key, Coding::kHex, message, hex);
  for (const char* message : {"/x", "*w"}) batch.add_coded(key, Coding::kBase64, message, base64);
  batch.add_coded(key, Coding::kHex, "ff", hex + '0');
  open_engine(GetParam(), context)->process(batch);
  for (size_t i = 0; i < batch.items.size(); ++i) {
    EXPECT_EQ(batch.items[i].status, i < 2 ? Status::kOk : Status::kBadSignature) << i;
  }
}

TEST_P(CodedItems, AreRefusedForSigningOrWithALongMessage) {
  const Algorithm& algorithm = *find_algorithm("ml-dsa-44");
  const KeyPair pair = seeded_key(algorithm, 1);
  for (const bool signing : {false, true}) {
    CodedBatch batch;
    if (signing) batch.operation = Operation::kSign;
    batch.add_coded(add_key(batch, algorithm, signing ? Bytes(pair.secret_key) : pair.public_key),
                    Coding::kBytes, std::string(signing ? 1 : kLongestSentMessage + 1, 'm'), "");
    open_engine(GetParam(), context)->process(batch);
    EXPECT_EQ(batch.items[0].status, Status::kBadFraming);
  }
}

}  // namespace
}  // namespace gpusign::test
