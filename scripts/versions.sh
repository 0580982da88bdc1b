#!/bin/sh
# Runs the tests of the protocol and of each subject against the lowest versions that pyproject.toml
# allows, and then against the newest on the Python given, by default this one.
set -eu
cd "$(dirname "$0")/.."
tests="tests/client tests/engine/test_protocol.py tests/compatibility/test_compatibility.py \
    tests/hypnoctl/test_commands.py tests/hypnoctl/importers tests/subjects/test_tiers.py \
    tests/subjects/test_events.py tests/robustness/test_every_rpc.py"

check() {
    folder=.cache/versions/$1
    "$2" -m venv --clear "$folder"
    shift 2
    "$folder/bin/pip" install --quiet --editable . hypothesis mypy pytest pytest-xdist "$@"
    "$folder/bin/python" -m compileall -q client daemon
    "$folder/bin/python" --version
    "$folder/bin/pip" freeze | grep -E '^(grpcio|protobuf)='
    # shellcheck disable=SC2086
    "$folder/bin/pytest" --quiet --numprocesses 2 $tests -k "not no_name_argument"
}

floors=$(sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml)
set -f
# shellcheck disable=SC2086
[ "${ONLY:-lowest}" != lowest ] || check lowest python3 $floors
[ "${ONLY:-newest}" != newest ] || check newest "${NEWEST_PYTHON:-python3}"
