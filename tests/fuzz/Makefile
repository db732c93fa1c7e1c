# For run.sh. It instruments only what each target needs, and leaves the main build alone.
CLANG ?= clang++
FLAGS := -std=c++20 -O1 -gline-tables-only -ffp-contract=off -I. -isystem /usr/include/utf8cpp -D_GLIBCXX_ASSERTIONS \
  -DGPUSIGN_TEST_DATA='"$(CURDIR)/tests/data"' -fsanitize=address,undefined -fno-sanitize-recover=all
COVERAGE := -fsanitize=fuzzer-no-link
VECTOR_SETS := $(if $(filter x86_64,$(shell uname -m)),AVX2 AVX3,NEON)

objects = $(patsubst %.cpp,$(OUT)/objects/%$(2).o,$(wildcard $(1)))
text := $(call objects,gpu/base/*.cpp gpu/text/*.cpp) \
  $(foreach set,$(VECTOR_SETS),$(call objects,gpu/text/vector/*.cpp,.$(set)))
formats := $(call objects,formats/*/*.cpp) $(text)
engine := $(call objects,$(foreach layer,math api schemes schemes/* runtime cpu,gpu/$(layer)/*.cpp)) \
  $(foreach set,$(VECTOR_SETS),$(call objects,gpu/math/vector/*.cpp gpu/schemes/*/vector/*.cpp,.$(set)))
fuzzers := $(addprefix $(OUT)/,records archive fast_path zstd_frames key_files tokens certificates crls lists shards \
  pkcs7 certificate_records paths signatures secret_keys classical_signatures composites)
state := $(call objects,cli/keys/companion_file.cpp cli/keys/key.cpp cli/system/descriptor.cpp \
  cli/terminal/diagnostics.cpp cli/terminal/status_line.cpp cli/terminal/misplaced_keys.cpp cli/terminal/suggestion.cpp)
path_sources := crl_store.cpp graph.cpp issuer_key.cpp name_constraints.cpp path.cpp path_finder.cpp policies.cpp \
  purpose.cpp revocation.cpp signature_method.cpp ../keys/prehash.cpp
verifier := $(call objects,$(foreach layer,system terminal output keys job records,cli/$(layer)/*.cpp) \
  gpu/engine/*.cpp gpu/cuda/gpu_engine.cpp gpu/cuda/no_cuda.cpp)

$(OUT)/records $(OUT)/archive $(OUT)/zstd_frames: $(call objects,tests/fuzz/manifests.cpp) $(formats)
$(OUT)/fast_path: $(call objects,tests/fuzz/fast_path.cpp tests/fuzz/manifests.cpp) $(verifier) $(formats) $(engine)
$(OUT)/tokens: $(call objects,tests/fuzz/tokens.cpp) $(formats)
$(OUT)/key_files: $(call objects,tests/fuzz/key_files.cpp) $(formats)
$(OUT)/certificates $(OUT)/crls: $(call objects,tests/fuzz/x509.cpp) $(formats)
$(OUT)/pkcs7 $(OUT)/certificate_records: $(call objects,tests/fuzz/containers.cpp) $(formats)
$(OUT)/paths: $(call objects,tests/fuzz/paths.cpp $(addprefix cli/certs/,$(path_sources))) $(formats) $(state) $(engine)
$(OUT)/lists: $(call objects,tests/fuzz/lists.cpp) $(formats) $(state) $(engine)
$(OUT)/shards: $(call objects,tests/fuzz/shards.cpp) $(formats)
$(OUT)/signatures $(OUT)/secret_keys: $(call objects,tests/fuzz/schemes.cpp) $(engine) $(text)
$(OUT)/classical_signatures $(OUT)/composites: $(call objects,tests/fuzz/classical.cpp) $(engine) $(text)

# Tracing each comparison of a hash or a transform would only slow it.
$(engine): COVERAGE += -fno-sanitize-coverage=trace-cmp

$(OUT)/objects/%.o: %.cpp
	mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(COVERAGE) -MMD -c $< -o $@

define vector_rule
$(OUT)/objects/%.$(1).o: %.cpp
	mkdir -p $$(@D)
	$(CLANG) $(FLAGS) $$(COVERAGE) -DHWY_COMPILE_ONLY_STATIC -DHWY_BASELINE_TARGETS=HWY_$(1) \
	  -MMD -c $$< -o $$@
endef
$(foreach set,$(VECTOR_SETS),$(eval $(call vector_rule,$(set))))

$(fuzzers): $(OUT)/%: tests/fuzz/libfuzzer.cpp
	$(CLANG) $(FLAGS) -fsanitize=fuzzer -DGPUSIGN_FUZZ_TARGET=$* $(filter %.cpp %.o,$^) \
	  -lzstd -lcrypto -lgmpxx -lgmp -lhwy -o $@

include $(shell find $(OUT) -name '*.d')
