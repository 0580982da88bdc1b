#!/bin/sh
# Writes the Python code for proto/ under the folder given, by default client/.
#
# The generator is old on purpose and has an environment of its own: code from a newer one refuses
# to load on any protobuf older than itself, which would force our version on every agent.
set -eu
cd "$(dirname "$0")/.."
out=${1:-client}
generator=.cache/generator

if [ ! -x "$generator/bin/protoc-gen-mypy" ]; then
    "${PYTHON:-python3}" -m venv "$generator"
    "$generator/bin/pip" install -q grpcio-tools==1.62.3 mypy-protobuf==3.6.0 'setuptools<80'
fi

rm -f "$out"/hypnod/v1/*_pb2.py "$out"/hypnod/v1/*_pb2.pyi
PATH="$generator/bin:$PATH" "$generator/bin/python" -m grpc_tools.protoc \
    -I proto --python_out="$out" --mypy_out="quiet:$out" proto/hypnod/v1/*.proto
