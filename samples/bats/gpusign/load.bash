# Helpers for bats tests that use gpusign: `bats_load_library gpusign`. See gpusign-bats(7).
# shellcheck source-path=SCRIPTDIR

bats_require_minimum_version 1.7.0

source "${BASH_SOURCE[0]%/*}/keys.bash"
source "${BASH_SOURCE[0]%/*}/verdicts.bash"
