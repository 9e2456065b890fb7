#!/usr/bin/env bash
# Packs Node, ONNX Runtime, the parity checks and the benchmark for a Linux machine with no Node and no network.
# Usage: bundle.sh [FILE]. There: tar -xf FILE && factorlab-bundle/run --device webgpu
set -euo pipefail
out=$(realpath -m "${1:-factorlab-bundle.tar.xz}")
cd "$(dirname "$0")/.."
npm run --silent build

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bundle=$scratch/factorlab-bundle
mkdir "$bundle"

workspaces=(packages/{core,data,tensor,diffusion,sdf})
{
  printf '%s\n' LICENSE packages/diffusion/test/parity.js tools/{package.json,peers,dist/bench.js,dist/bench-engine.js}
  for workspace in "${workspaces[@]}"; do printf '%s\n' "$workspace"/{package.json,dist}; done
  npm ls --parseable --all --omit dev "${workspaces[@]/#/--workspace=}" | tail -n +2 | sed "s|^$(pwd -P)/||"
  printf '%s\n' node_modules/{@tensorflow/tfjs-backend-cpu,onnxruntime-node}
} | tar -c --exclude '*.map' --exclude '*.ts' --exclude @duckdb --exclude 'onnxruntime-node/bin' --files-from - |
  tar -x -C "$bundle"
# The CUDA provider, if it is installed, is several times the size that is allowed.
native=node_modules/onnxruntime-node/bin/napi-v6/linux/$(node -p process.arch)
cp --parents "$native"/{libonnxruntime.so.1,onnxruntime_binding.node} "$bundle"
cp "$(node -p process.execPath)" "$bundle/node"

cat >"$bundle/run" <<'SCRIPT'
#!/bin/sh
# Runs the parity checks, then the benchmark. Both take --engine and --device.
cd "$(dirname "$0")" || exit
./node --expose-gc packages/diffusion/test/parity.js --long "$@" && ./node tools/dist/bench-engine.js "$@"
SCRIPT
chmod +x "$bundle/run"

tar -c -C "$scratch" factorlab-bundle | xz --x86 --lzma2=preset=4,dict=32MiB >"$scratch/packed"
size=$(stat -c %s "$scratch/packed")
if ((size >= 64 << 20)); then
  echo "The bundle takes $((size >> 20)) MiB, but must be under 64." >&2
  exit 1
fi
mv "$scratch/packed" "$out"
echo "$out: $((size >> 20)) MiB"
