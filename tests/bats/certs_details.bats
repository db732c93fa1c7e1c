#!/usr/bin/env bats
# verify-certs: --details, the report's tables, and the count of what no CRL covers.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers
load certs

setup() {
  common_setup
  samples=$BATS_TEST_DIRNAME/../../samples
  cp "$samples"/fleet/* .
  trust=(--ca roots.pem --untrusted intermediates.pem)
}

# of HOST FILTER: applies a jq filter to the verdict on a host of the scan, in `out`.
of() {
  jq -c --arg id "$1.example:443" "select(.id == \$id) | $2" out
}

fingerprint() {
  der_of "$1" | sha256sum | cut -d ' ' -f 1
}

@test "details give the dates, the algorithms, the chain and revocation, valid or not" {
  run -1 check "${trust[@]}" --crl crls.pem --details scan.jsonl -o out
  first_block roots.pem >root.pem
  jq -r 'select(.id == "vpn.example:443").cert_b64' scan.jsonl >vpn.b64
  [[ $(of vpn '.chain[]' | xargs) == "$(fingerprint vpn.b64) $(fingerprint intermediates.pem) $(fingerprint root.pem)" ]]
  [[ $(of vpn '[.sha256 == .chain[0], .issuer, .not_before, .not_after]') == \
    '[true,"CN=Sample bridge CA","2020-01-01T00:00:00Z","2030-09-01T00:00:00Z"]' ]]
  local facts='[.key_alg, .sig_alg, .post_quantum, .revocation, .revoked_at, .revocation_reason]'
  [[ $(of www "$facts") == '["ml-dsa-44","ml-dsa-44",true,"good",null,null]' ]]
  [[ $(of vpn "$facts") == '["ml-dsa-44","ml-dsa-44",false,"good",null,null]' ]]
  [[ $(of mail "$facts") == '["ec-p256","ecdsa-sha256",false,"revoked","2029-11-20T00:00:00Z","keyCompromise"]' ]]
  [[ $(of wiki '[.reason, (.chain | length)]') == '["expired",2]' ]]

  run -1 check --ca roots.pem --details scan.jsonl -o out
  [[ $(of vpn '[.reason, .chain, .post_quantum, .revocation]') == '["no_issuer",[],false,"unchecked"]' ]]
  run -0 check --signature-only "${trust[@]}" --details scan.jsonl -o out
  [[ $(of www '[.sig_alg, has("chain"), has("post_quantum")]') == '["ml-dsa-44",false,false]' ]]
}

@test "an RSA key is named with its size, and a refused algorithm by its name" {
  openssl req -x509 -newkey rsa:2048 -sha1 -nodes -keyout key -subj /CN=r -out rsa.pem
  run -2 --separate-stderr check --signature-only --details rsa.pem
  [[ $(jq -c '[.key_alg, .sig_alg]' <<<"$output") == '["rsa-2048","rsa-sha1"]' ]]
  [[ $stderr == *"rsa-sha1 (1.2.840.113549.1.1.5)" ]]
}

@test "a path that comes later in the input is shown and counted as if it had come first" {
  [[ -x ${GPUSIGN_OPENSSL:-} ]] || skip "GPUSIGN_OPENSSL names no program"
  local name issuer
  for name in old:ed25519 new:ml-dsa-44 ca:ml-dsa-44 leaf:ml-dsa-44; do
    "$GPUSIGN_OPENSSL" genpkey -quiet -algorithm "${name#*:}" -out "${name%:*}.key"
  done
  issue old old && issue new new
  for issuer in new old; do issue ca $issuer && cp ca.pem by-$issuer.pem; done
  issue leaf ca
  local verify=(check --ca old.pem --ca new.pem --threads 1 --backend cpu --report report.json)
  slowly() { cat by-old.pem leaf.pem && sleep 0.5 && cat by-new.pem; }
  slowly | "${verify[@]}" >/dev/null
  [[ $(jq -c .paths report.json) == '{"classical":1,"post_quantum":2}' ]]
  slowly | "${verify[@]}" --details >out
  [[ $(jq -r 'select(.n == 2).chain[2]' out) == "$(fingerprint new.pem)" ]]
}

@test "the report counts by issuer, algorithm and month, and gives the post-quantum share" {
  echo junk >junk
  run -2 check --ca roots.pem --crl crls.pem scan.jsonl junk --report report.json
  jq -c '.issuers, .untrusted_issuers, .sig_algs, .key_algs, .expiry_months, .paths,
    .post_quantum_share, .revocation' report.json | diff - <(
    cat <<-'END'
	{"CN=Sample ML-DSA root":2,"CN=Sample classical root":3}
	{"CN=Sample bridge CA":1}
	{"ecdsa-sha256":3,"ml-dsa-44":3}
	{"ec-p256":3,"ml-dsa-44":3}
	{"2029-06":1,"2030-01":1,"2030-06":2,"2030-09":1,"2031-01":1}
	{"classical":3,"post_quantum":2}
	0.4
	{"good":4,"revoked":1}
	END
  )
}

@test "the summary counts what no CRL covers, if some CRL is given" {
  first_block crls.pem >one.crl
  local verify=(gpusign verify-certs --at 2030-01-01 "${trust[@]}" scan.jsonl -o out)
  run -1 "${verify[@]}" --crl one.crl
  [[ $output == *"certificates/s; 3 not covered by any CRL" ]]
  run -1 "${verify[@]}" --crl crls.pem
  [[ $output == *"certificates/s" ]]
  run -1 "${verify[@]}"
  [[ $output == *"certificates/s" ]]
}

@test "a demand that is misspelt, or that --signature-only would not enforce, is refused" {
  refuses "is not server, client" check "${trust[@]}" --purpose web scan.jsonl
  refuses "is not an OID" check "${trust[@]}" --policy 1.2. scan.jsonl
  refuses "whole number of days" check "${trust[@]}" --expires-within 30d scan.jsonl
  refuses "leave out --require-crl" check --signature-only --require-crl scan.jsonl
}

@test "the sample audits a fleet" {
  run -1 --separate-stderr "$samples/audit-fleet.sh"
  [[ $(grep -oE '^[A-Z][^:]*|^  "[a-z]+' <<<"$output" | tr -d '"' | xargs) == \
    "Expired wiki Revoked mail About to expire api Otherwise wrong Not yet post-quantum shop vpn mail wiki Post-quantum paths" ]]
  [[ ${lines[-1]} == "Post-quantum paths: 33%" ]]
}
