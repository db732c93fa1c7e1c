#!/usr/bin/env bats
# Tokens: compact JWS with ML-DSA, and the times of a JWT.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

setup() {
  common_setup
  umask 077
  make_key alice ml-dsa-44
  make_key bob ml-dsa-44
}

base64url() {
  basenc --base64url -w0 | tr -d =
}

# token KEY HEADER [PAYLOAD]: one with a good signature, whatever its header says.
token() {
  local input
  input=$(printf %s "$2" | base64url).$(printf %s "${3-hello}" | base64url)
  echo "$input.$(gpusign sign -q -k "$1" --lines <<<"$input" | jq -r .sig_b64 | base64 -d | base64url)"
}

@test "lines come back from their tokens, short, empty or long" {
  { printf 'a\n\n\xff\r\n' && seq -s ' ' 9000; } >log
  for alg in ml-dsa-44 ml-dsa-65 ml-dsa-87; do
    make_key "$alg" "$alg"
    gpusign sign -k "$alg" --lines --format jws log -o tokens.zst
    gpusign verify --payloads tokens.zst | cmp - log
  done
}

@test "the header has alg, the kid of the key's JWK, and typ" {
  manifest 1 | gpusign sign -k alice --format jws --typ 'a"b' >tokens
  jq -Rc 'split(".")[0] | gsub("-"; "+") | gsub("_"; "/") | @base64d | fromjson' tokens |
    cmp - <(gpusign keys export alice --jwk | jq -c '{alg, kid, typ: "a\"b"}')
  [[ $(gpusign verify --payloads tokens) == "message 1" ]]
}

@test "the examples of RFC 9964 verify" {
  require_vectors
  jq -s '{keys: map(.jwk | del(.priv))}' "$GPUSIGN_VECTORS"/jose/*.json >jwks
  jq -r .jws "$GPUSIGN_VECTORS"/jose/*.json | gpusign verify -k jwks | assert_all_valid 3 -
}

@test "jwcrypto and gpusign accept each other's tokens" {
  [[ -x ${GPUSIGN_PEER_PYTHON:-} ]] || skip "GPUSIGN_PEER_PYTHON names no Python with jwcrypto"
  gpusign keys export alice --jwk >ours.jwk
  gpusign sign -k alice --lines --format jws --typ JWT <<<'{"sub":"ours"}' >ours
  "$GPUSIGN_PEER_PYTHON" - <<'END'
from pathlib import Path
from jwcrypto.jwk import JWK
from jwcrypto.jwt import JWT
key = JWK.from_json(Path("ours.jwk").read_text())
ours = JWT(jwt=Path("ours").read_text().strip(), key=key, algs=["ML-DSA-44"], expected_type="JWS")
assert ours.claims == '{"sub":"ours"}'
key = JWK.generate(kty="AKP", alg="ML-DSA-65")
theirs = JWT(header={"alg": "ML-DSA-65"}, claims={"sub": "theirs"}, algs=["ML-DSA-65"])
theirs.make_signed_token(key)
Path("theirs").write_text(theirs.serialize())
Path("theirs.jwk").write_text(key.export_public())
END
  [[ $(gpusign verify -k theirs.jwk --claims --payloads theirs | jq -r .sub) == theirs ]]
}

@test "kid only chooses among trusted keys, and the key fixes the algorithm" {
  {
    token alice '{"alg":"ML-DSA-44","kid":"alice"}'
    token alice '{"alg":"ML-DSA-44"}'
    token alice '{"alg":"ML-DSA-44","kid":"2031"}'
    token bob '{"alg":"ML-DSA-44","kid":"bob"}'
    token bob '{"alg":"ML-DSA-44","kid":"alice"}'
    token alice '{"alg":"ML-DSA-65","kid":"alice"}'
  } >tokens
  run gpusign verify tokens
  assert_verdicts "valid unknown_key unknown_key valid bad_signature untrusted_key"
  run gpusign verify -k alice tokens
  assert_verdicts "valid valid valid bad_signature bad_signature untrusted_key"
  gpusign keys export bob --jwk | jq '.kid = "2031"' >bob.jwk
  run gpusign verify -k alice -k bob.jwk tokens
  assert_verdicts "valid valid bad_signature valid bad_signature untrusted_key"
}

@test "none, an extension, or a key in the header is never valid" {
  {
    token alice '{"alg":"none"}'
    token alice '{"alg":"none"}' | sed 's/[^.]*$//'
    token alice '{"alg":"ml-dsa-44"}'
    token alice '{"alg":"ML-DSA-44","\u0063rit":["x"],"x":1}'
    token alice "{\"alg\":\"ML-DSA-44\",\"jwk\":$(gpusign keys export alice --jwk)}"
    token alice '{"alg":"none","alg":"ML-DSA-44"}'
    token alice '{"alg":"ML-DSA-44","kid":7}'
  } >tokens
  run -2 gpusign verify -k alice --inline-keys tokens
  assert_verdicts "unsupported unsupported unsupported unsupported unsupported malformed malformed"
}

@test "a token has one spelling, and a broken line costs only itself" {
  local good
  good=$(token alice '{"alg":"ML-DSA-44"}')
  printf '%s\r\n' $'\xef\xbb\xbf'"$good" "" "$good=" "${good//-/+}" "${good%?}B" "$good." "${good%.*}" \
    '{"msg":"a"}' "${good/.aGVsbG8/.aGVsbG0}" " $good " >tokens
  run -2 gpusign verify -k alice tokens
  assert_verdicts "valid malformed malformed malformed malformed malformed malformed bad_signature valid"
  [[ $output == *"tokens:5: a part of the token is not base64url"* ]]
}

@test "--claims enforces exp and nbf, to the second" {
  printf '%s\n' '{"exp":101,"nbf":100}' '{"exp":100}' '{"nbf":100.5}' '{"aud":1}' '{"exp":"101"}' \
    '{"exp":1,"exp":101}' text | gpusign sign -k alice --lines --format jws >tokens
  run -0 gpusign verify tokens
  manifest 1 | gpusign sign -k alice >records
  run -2 gpusign verify --claims --at @100 tokens records
  assert_verdicts "valid expired not_yet_valid valid malformed malformed malformed unsupported"
  run gpusign verify --claims <(head -n 1 tokens)
  assert_verdicts expired
}

@test "a token that expires while verify runs is expired" {
  gpusign sign -k alice --lines --format jws <<<"{\"exp\":$((EPOCHSECONDS + 2))}" >tokens
  run -1 gpusign verify --claims <(cat tokens && sleep 2.1 && cat tokens)
  [[ $(grep '"n":2' <<<"$output") == *'"expired"'* ]]
}

@test "shards of tokens merge to the whole job's verdicts, beside other inputs" {
  seq 200 | gpusign sign -k alice --lines --format jws | sed '50s/\./.A/; 150s/^/x/; 90s/$/\n/' >tokens
  zstd -q tokens
  manifest 5 | gpusign sign -k bob -o records.gsa
  local verify=(gpusign verify -q tokens records.gsa tokens.zst)
  run -2 "${verify[@]}" -o whole
  [[ $(grep -c '"valid"' whole) == 401 ]]
  for i in 1 2 3 4 5; do run "${verify[@]}" --shard "$i/5" -o "part$i"; done
  run -2 gpusign merge part? -o merged
  cmp merged whole
}

@test "a key from a JWK signs under that JWK's kid" {
  gpusign keys export alice --private --jwk | jq '.kid = "2031"' >key
  run -0 gpusign sign -q -k key --format jws <<<'{"msg":"a","ctx":null}'
  [[ $(jq -Rr 'split(".")[0] | @base64d | fromjson | .kid' <<<"$output") == 2031 ]]
}

@test "tokens may follow white space, and other text before them does not hide them" {
  token alice $'{\t"alg":"ML-DSA-44"}' >tokens
  run -0 gpusign verify -q -k alice < <(printf '\r\n\n  ' && cat tokens)
  assert_all_valid 1
  run -2 gpusign verify -k alice < <(echo title && seq 2 | gpusign sign -k alice --lines --format jws)
  [[ $output == *"bytes are skipped"* ]]
}

@test "shards of sign merge to the whole job's tokens" {
  seq 200 >log
  local sign=(gpusign sign -q -k alice --lines --format jws --deterministic log)
  "${sign[@]}" --typ JWT -o whole
  for i in 1 2 3; do "${sign[@]}" --typ JWT --shard "$i/3" -o "part$i.zst"; done
  gpusign merge part?.zst | cmp - whole
  refuses "is always text" gpusign merge part?.zst --format archive
  "${sign[@]}" --shard 2/3 -o part2.zst
  refuses "from another job" gpusign merge part?.zst
}

@test "the GPU signs tokens, and gives altered ones the CPU's verdicts" {
  require_gpu
  seq 20000 >log
  local sign=(gpusign sign -k alice --lines --format jws --deterministic log)
  "${sign[@]}" --backend gpu -o tokens
  "${sign[@]}" --backend cpu | cmp - tokens
  gpusign verify --backend gpu --payloads tokens | cmp - log
  # Another payload, a shorter signature, and a signature that is not base64url.
  sed '1~7s/\.M/.N/; 2~7s/....$//; 3~7s/.$/!/' tokens >altered
  run -2 gpusign verify --backend gpu altered -o gpu.jsonl
  run -2 gpusign verify --backend cpu altered -o cpu.jsonl
  cmp gpu.jsonl cpu.jsonl
  [[ $(grep -c '"valid"' gpu.jsonl) == $(grep -cFxf tokens altered) ]]
}

@test "sign refuses what a token cannot hold" {
  make_key falcon
  refuses "a pure ML-DSA key" gpusign sign -k falcon --format jws /dev/null
  refuses "exactly one -k" gpusign sign --format jws /dev/null
  refuses "--typ goes with" gpusign sign -k alice --typ JWT /dev/null
  refuses "--at goes with" gpusign verify --at @1 /dev/null
  run -2 --separate-stderr gpusign sign -k alice --format jws <<<'{"msg":"a","ctx":"b"} {"id":1} {"msg":"c"}'
  [[ ${#lines[@]} == 1 && $stderr == *"no place for fields"*"1 signed, 2 errors"* ]]
}
