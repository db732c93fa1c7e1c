#include "tests/support/vectors.h"

#include <nlohmann/json.hpp>
#include <openssl/evp.h>
#include <openssl/objects.h>

#include <fstream>

namespace gpusign::test {
namespace {

std::string folder() {
  const char* value = std::getenv("GPUSIGN_VECTORS");
  return value == nullptr ? "" : value;
}

// The hash's OID, then the digest.
ByteString prehash(const std::string& name, Bytes message) {
  const std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> fetched(
      EVP_MD_fetch(nullptr, name.c_str(), nullptr), EVP_MD_free);
  const EVP_MD* hash = fetched.get();
  if (hash == nullptr) throw std::invalid_argument("no hash " + name);
  const ASN1_OBJECT* oid = OBJ_nid2obj(EVP_MD_get_type(hash));
  ByteString out = {6, static_cast<uint8_t>(OBJ_length(oid))};
  out.insert(out.end(), OBJ_get0_data(oid), OBJ_get0_data(oid) + OBJ_length(oid));
  const size_t at = out.size();
  const bool extendable = name.starts_with("shake");
  out.resize(at + (extendable ? std::stoi(name.substr(6)) / 4 : EVP_MD_get_size(hash)));

  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
  EXPECT_EQ(EVP_DigestInit_ex(state.get(), hash, nullptr), 1);
  EXPECT_EQ(EVP_DigestUpdate(state.get(), message.data(), message.size()), 1);
  EXPECT_EQ(extendable ? EVP_DigestFinalXOF(state.get(), &out[at], out.size() - at)
                       : EVP_DigestFinal_ex(state.get(), &out[at], nullptr),
            1);
  return out;
}

}  // namespace

ByteString bytes_of(const Row& row, const std::string& field) {
  return row.contains(field) ? from_hex(row.at(field)) : ByteString();
}

std::vector<double> numbers_of(const Row& row, const std::string& field) {
  return nlohmann::json::parse(row.at(field)).get<std::vector<double>>();
}

Framed::Framed(const Row& row)
    : message(bytes_of(row, "msg_hex")), context(bytes_of(row, "ctx_hex")) {
  if (row.contains("mu_hex")) {
    message = bytes_of(row, "mu_hex");
    framing = Framing::kMu;
  } else if (row.contains("hash")) {
    message = prehash(row.at("hash"), message);
    framing = Framing::kPrehashed;
  }
}

void Framed::add_to(Batch& batch, uint32_t key, Bytes signature) const {
  Item& item = add_item(batch, key, message, signature);
  item.context = batch.add(context);
  item.framing = framing;
}

void OnVectors::SetUp() {
  if (folder().empty()) GTEST_SKIP() << "GPUSIGN_VECTORS is not set";
  OnTarget::SetUp();
}

std::vector<Row> OnVectors::rows(const std::string& path) {
  std::ifstream file(folder() + "/" + path);
  std::vector<Row> all;
  for (std::string line; std::getline(file, line);) {
    Row& row = all.emplace_back();
    const auto object = nlohmann::json::parse(line);
    for (const auto& [field, value] : object.items()) {
      row[field] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
  EXPECT_FALSE(all.empty()) << "cannot read " << path;
  return all;
}

void OnVectors::process(Batch& batch) {
  EngineContext context(2);
  open_engine(GetParam(), context)->process(batch);
}

// A key that will come again takes another path than one that will not.
void OnVectors::expect_verdicts(const std::vector<Row>& cases) {
  for (const bool cached : {false, true}) {
    Batch batch;
    batch.operation = Operation::kVerify;
    for (const Row& row : cases) {
      const uint32_t key = add_key(batch, *find_algorithm(row.at("alg")), bytes_of(row, "pk_hex"),
                                   cached ? batch.keys.size() + 1 : 0);
      Framed(row).add_to(batch, key, bytes_of(row, "sig_hex"));
    }
    process(batch);
    for (size_t i = 0; i < cases.size(); ++i) {
      EXPECT_NE(batch.items[i].status, Status::kPending);
      EXPECT_EQ(batch.items[i].status == Status::kOk ? "valid" : "invalid", cases[i].at("expect"))
          << cases[i].at("id");
    }
  }
}

void OnVectors::expect_signatures(std::vector<Row> cases) {
  std::erase_if(cases, [](const Row& row) { return row.at("deterministic") != "true"; });
  EXPECT_FALSE(cases.empty());
  Batch batch;
  batch.deterministic = true;
  for (const Row& row : cases) {
    Framed(row).add_to(batch,
                       add_key(batch, *find_algorithm(row.at("alg")), bytes_of(row, "sk_hex")));
    batch.keys.back().wants_public_key = row.contains("pk_hex");
  }
  process(batch);
  for (size_t i = 0; i < cases.size(); ++i) {
    SCOPED_TRACE(cases[i].at("id"));
    EXPECT_TRUE(signature_of(batch, i) == bytes_of(cases[i], "sig_hex"));
    if (!batch.keys[i].wants_public_key) continue;
    EXPECT_EQ(to_hex(batch.output_at(batch.keys[i].public_key)), cases[i].at("pk_hex"));
  }
}

void OnVectors::expect_public_keys(const std::vector<Row>& cases) {
  Batch batch;
  for (const Row& row : cases) {
    add_item(batch, add_key(batch, *find_algorithm(row.at("alg")), bytes_of(row, "sk_hex")), {});
    batch.keys.back().wants_public_key = true;
  }
  process(batch);
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(batch.items[i].status, Status::kOk);
    EXPECT_EQ(to_hex(batch.output_at(batch.keys[i].public_key)), cases[i].at("pk_hex"));
  }
}

}  // namespace gpusign::test
