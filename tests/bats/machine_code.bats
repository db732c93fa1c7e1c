#!/usr/bin/env bats
# What the compiler made of the signing code.

load helpers

setup() {
  common_setup
  taint=$BATS_TEST_DIRNAME/../secrets/taint.sh
}

require_taint_check() {
  command -v valgrind >/dev/null || lacking "Valgrind is missing"
  [[ -x ${GPUSIGN%/*}/taint_check ]] || lacking "taint_check is not built; it needs Valgrind"
  [[ $1 == scalar ]] || grep -qw "$1" /proc/cpuinfo || skip "this processor has no $1"
}

# is_constant_time SET ALGORITHM...
is_constant_time() {
  require_taint_check "$1"
  run -0 "$taint" "$@" falcon-512 mitaka-512 ml-dsa-44 dilithium3 xmss-sha2_10_256
  [[ $output == *"falcon-512: signed, with a tie"*"mitaka-512: signed, with a tie"* ]]
}

@test "scalar signing has no branch or address that depends on a secret" {
  is_constant_time scalar slh-dsa-sha2-128f hawk-512
}

@test "AVX2 signing has no branch or address that depends on a secret" {
  is_constant_time avx2 slh-dsa-shake-128f
}

@test "the taint check catches a branch on the key, and an index from the randomness" {
  require_taint_check scalar
  run -1 "$taint" scalar --leak-key falcon-512 --leak-coins ml-dsa-44
  [[ $output == *"Conditional jump"*branch_on_key*"Use of uninitialised value"*index_by_coins* ]]
}

@test "the engine has no fused multiply-add" {
  local engine=${GPUSIGN%/*}/gpu/libgpusign_engine.a
  [[ -f $engine ]] || skip "gpusign is not in its build directory"
  objdump --disassemble --no-show-raw-insn "$engine" >code
  grep -qE '\s(vmulpd|fmul)\s' code
  run -1 grep -E '\s(vfn?m(add|sub)\w+|fn?m(add|sub)|fml[as]|fcmla)\s' code
}
