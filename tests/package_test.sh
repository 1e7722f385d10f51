#!/usr/bin/env bash
# Unpacks the archive elsewhere, and runs every command with nothing of the checkout or its environment.
set -euo pipefail

cd "$(dirname "$0")/.."
checkout=$PWD
work=$(mktemp -d -t 'onnxscope archive.XXXXXX')
trap 'rm -rf "$work"' EXIT
scripts/install "$work/prefix" >/dev/null
cp samples/upscaler.onnxtxt "$work/model.onnxtxt"
cd "$work"

libraries=$(find prefix -type f \( -name '*.so*' -o -name onnxscope -o -path '*/bin/dot' \) -perm -u+x -exec ldd {} +)
if grep -F -e "$checkout" -e 'not found' <<<"$libraries"; then
  echo "the archive needs those libraries from outside"
  exit 1
fi

onnxscope() { env -i PATH=/usr/bin:/bin HOME="$work" prefix/bin/onnxscope --quiet "$@" >/dev/null; }
onnxscope infer model.onnxtxt
onnxscope profile model.onnxtxt
onnxscope check model.onnxtxt --target cpu
onnxscope fix model.onnxtxt --target dla --shape 1x1x64x64 -o fixed.onnx
onnxscope diff model.onnxtxt fixed.onnx
onnxscope ops model.onnxtxt
onnxscope targets
onnxscope explain dla/reduce
for format in svg png pdf; do
  onnxscope graph model.onnxtxt -o "graph.$format"
  test -s "graph.$format"
done
onnxscope report model.onnxtxt --target dla -o report.html
grep -q box0 report.html
test -s prefix/share/doc/onnxscope/licences/INDEX
echo "archive: every command runs"
