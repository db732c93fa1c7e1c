// The fast path of verification, held to the general parser's output.
#include "tests/fuzz/fast_path.h"

#include "cli/records/record_batch.h"
#include "cli/records/verifier.h"
#include "formats/records/archive_layout.h"
#include "gpu/cpu/host_device.h"
#include "gpu/cuda/gpu_engine.h"
#include "gpu/kernel/decode_text.h"
#include "gpu/kernel/host_launcher.h"
#include "tests/fuzz/targets.h"

namespace gpusign::fuzz {
namespace {

class KernelDecoder : public HostDevice {
 public:
  void decode_text(Queue queue, const TextWave& wave) override {
    HostLauncher::launch<DecodeText>(queue, wave, wave.count);
  }
};

// What lasts from one manifest to the next. The engine's cache has keys by their ids in the set.
struct Setting {
  explicit Setting(const std::vector<std::string>& given) : keys(keyring, given, Need::kPublic) {
    options.output = "/dev/null";
    outputs.emplace(options, std::span<const Input>(), keyring, std::span<const std::string>());
  }

  const Keyring keyring{GPUSIGN_TEST_DATA "/keyring-v1"};
  KeySet keys;
  const Root root{keyring.directory()};
  JobOptions options;
  std::optional<Outputs> outputs;
  EngineContext context{1};
  GpuEngine engine{context, std::make_unique<KernelDecoder>(), {1, {13, size_t{1} << 20}}};
};

}  // namespace

Verdicts verify_manifest(std::string_view manifest, const Way& way) {
  static std::map<std::vector<std::string>, Setting> settings;
  Setting& setting = settings.try_emplace(way.keys, way.keys).first->second;
  VerifierSetup setup = {setting.keys, setting.root, setting.outputs.value(), true, true, {}};
  const std::unique_ptr<Handler> verifier = make_verifier(setup);

  const MemoryFile file(manifest);
  Reader reader(file.fd());
  Chunk chunk(way.window_bytes);
  RecordBatch batch(chunk, *verifier, way.fast_path ? verifier->fast_path() : nullptr);
  Page page({"verify", JobKind::kVerdicts, "valid"}, setting.options, {});
  Verdicts verdicts;
  for (Extent before; reader.cut(chunk, way.chunk_bytes); before.positions += chunk.positions()) {
    for (batch.begin_chunk(); batch.has_more(); before.records += batch.size()) {
      batch.fill();
      batch.builder().process(setting.engine, page.tally);
      batch.render(page, {}, before);
      verdicts.lines += page.finish().bytes;
      verdicts.fast_records += std::ranges::count_if(batch.builder().items, &Item::is_coded);
    }
  }
  return verdicts;
}

void fast_path(std::string_view input) {
  if (input.starts_with("\x28\xb5") || input.find("\x2a\x4d\x18") == 1) return;  // zstd
  // A first line keeps the input's own from the general parser, which always has that one.
  const std::string manifest = input.starts_with(gpusign::archive::kMagic)
                                   ? reseal(std::string(input))
                                   : "{}\n" + std::string(input) + "\n{}\n";
  Way way = {false, {}};
  if (input.size() % 2 == 0) way.keys = {"ml-dsa-44"};
  const std::string expected = verify_manifest(manifest, way).lines;
  way.fast_path = true;
  way.chunk_bytes = manifest.size() - 6;
  way.window_bytes = 1 + input.size() % 4000;
  require(verify_manifest(manifest, way).lines == expected, "the fast path changes no verdict");
}

}  // namespace gpusign::fuzz
