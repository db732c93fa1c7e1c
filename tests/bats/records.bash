# For the tests of commands that stream records.

# messages COUNT: a manifest with ids from 1.
messages() {
  seq "$1" | jq -c '{id: ., msg: "message \(.)"}'
}

# The reason of each line of input, or "ok", on one line.
reasons() {
  jq -rs 'map(.reason // "ok") | join(" ")'
}

# raw_key NAME [--private]: in base64.
raw_key() {
  gpusign keys export "$@" --raw | base64 -w0
}
