// Takes the place of the GPU engine in gpusign_null. It passes every signature unchecked and makes
// none, so that a verification with `--backend gpu` times the host's work alone.
#include "gpu/api/engine.h"

namespace gpusign {
namespace {

class NullEngine : public Engine {
 public:
  Backend process(Batch& batch) override {
    if (batch.operation != Operation::kVerify) throw EngineError("the null engine cannot sign");
    for (Item& item : batch.items) item.status = Status::kOk;
    return Backend::kGpu;
  }
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(EngineContext& /*context*/, const Cards& /*cards*/) {
  return std::make_unique<NullEngine>();
}

std::vector<int> Cards::numbers() const { return named; }

}  // namespace gpusign
