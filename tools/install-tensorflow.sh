#!/usr/bin/env bash
# Installs @tensorflow/tfjs-node-gpu for `--engine tensorflow` on Linux, built against a current libtensorflow.
# It prints the variables to set, and nothing else, on stdout: eval "$(bash tools/install-tensorflow.sh)"
set -euo pipefail

usage() {
  cat >&2 <<'TEXT'
Usage: install-tensorflow.sh [--cuda] [--libtensorflow DIR] [--prefix DIR]
  --cuda               take conda-forge's CUDA build of libtensorflow instead of its CPU build
  --libtensorflow DIR  use the libtensorflow in DIR/lib and DIR/include instead of conda-forge's
  --prefix DIR         where to install (default: ~/.cache/factorlab/tensorflow-cpu, -cuda or -own)
TEXT
  exit 2
}

need() {
  command -v "$1" >/dev/null && return
  echo "$1 is not on the PATH. $2" >&2
  exit 1
}

build=cpu library='' prefix=''
while (($#)); do
  case $1 in
  --cuda) build=cuda ;;
  --libtensorflow) (($# > 1)) || usage; library=$(realpath -m "$2") build=own; shift ;;
  --prefix) (($# > 1)) || usage; prefix=$2; shift ;;
  *) usage ;;
  esac
  shift
done
prefix=$(realpath -m "${prefix:-${XDG_CACHE_HOME:-$HOME/.cache}/factorlab/tensorflow-$build}")

if [[ -z $library ]]; then
  library=$prefix/conda-$build
  if [[ ! -e $library/.finished ]]; then
    need micromamba 'Install it, or give a libtensorflow of your own with --libtensorflow DIR.'
    micromamba create --yes --prefix "$library" --override-channels --channel conda-forge \
      "libtensorflow=2.19.1=$build*" >&2
    touch "$library/.finished"
  fi
fi
for file in lib/libtensorflow.so include/tensorflow/c/c_api.h; do
  [[ -e $library/$file ]] || { echo "$library is no libtensorflow: it has no $file." >&2; exit 1; }
done

package=$prefix/node_modules/@tensorflow/tfjs-node-gpu
binding=$package/lib/napi-v8/tfjs_binding.node
if [[ ! -e $binding || $(cat "$prefix/.linked" 2>/dev/null) != "$library" ]]; then
  need g++ 'Install a C++ compiler.'
  headers=$(node -p "path.resolve(process.execPath, '../../include/node')")
  [[ -e $headers/node_api.h ]] || { echo "Node's headers are not in $headers. Install them." >&2; exit 1; }
  mkdir -p "$prefix"
  # The package's own install script would download libtensorflow 2.9, which has no kernels for recent cards.
  npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund @tensorflow/tfjs-node-gpu@4.22.0 >&2
  mkdir -p "$(dirname "$binding")"
  g++ -std=c++17 -O2 -w -shared -fPIC -DNAPI_VERSION=8 -DNODE_GYP_MODULE_NAME=tfjs_binding \
    -I"$headers" -I"$library/include" "$package"/binding/*.cc \
    -L"$library/lib" -Xlinker -rpath -Xlinker "$library/lib" -ltensorflow -ltensorflow_framework -o "$binding"
  echo "$library" >"$prefix/.linked"
fi

printf 'export FACTORLAB_TENSORFLOW=%q\n' "$prefix"
# Node loads the system's C++ library first, which may be older than the one that libtensorflow came with.
runtime=$library/lib/libstdc++.so.6
if [[ -e $runtime ]]; then printf 'export LD_PRELOAD=%q\n' "$runtime"; fi
