#!/usr/bin/env bash
# Unpacks a platform's archive elsewhere, and runs every command with nothing of the checkout or its environment.
# usage: tests/packages/archive_test.sh PLATFORM
set -euo pipefail

cd "$(dirname "$0")/../.."
checkout=$PWD
platform=$1
archive=$(scripts/package "$platform")
work=$(mktemp -d -t 'onnxscope archive.XXXXXX')
trap 'rm -rf "$work"' EXIT
cp samples/upscaler.onnxtxt "$work/model.onnxtxt"
cd "$work"
"$checkout/.env/build/bin/cmake" -E tar xf "$archive"
mv onnxscope-* prefix
executable=$(echo prefix/bin/onnxscope*)

fail() {
  echo "$archive $*"
  exit 1
}

if grep -rlF -e "$checkout/" -e "$HOME/" prefix; then
  fail "holds a path of this machine in those files"
fi
system_libraries='^(lib(c|m|dl|pthread|rt)\.so|ld-linux|(KERNEL32|SHELL32|ADVAPI32|api-ms-win-crt-.*)\.dll)'
if "$checkout/.env/release/bin/llvm-readobj" --needed-libs "$executable" | sed -n 's/^  //p' | grep -vE "$system_libraries"; then
  fail "needs those libraries"
fi
for library in onnx protobuf fmt libstdcxx; do
  compgen -G "prefix/share/doc/onnxscope/licences/$library/*" >/dev/null || fail "lacks the licence of $library"
done

onnxscope() {
  env -i PATH=/usr/bin:/bin HOME="$work" "$checkout/scripts/emulate" "$platform" "$executable" --quiet "$@" >/dev/null
}
onnxscope infer model.onnxtxt
onnxscope profile model.onnxtxt
onnxscope check model.onnxtxt --target cpu
onnxscope fix model.onnxtxt --target dla --shape 1x1x64x64 -o fixed.onnx
onnxscope split model.onnxtxt --target dla --shape 1x1x64x64 -o parts
onnxscope diff model.onnxtxt fixed.onnx
onnxscope ops model.onnxtxt
onnxscope targets
onnxscope explain dla/reduce
onnxscope graph model.onnxtxt -o graph.dot
onnxscope report model.onnxtxt --target dla -o report.html

# Only this archive has Graphviz and the C++ library.
if [[ $platform == linux-x86_64 ]]; then
  libraries=$(find prefix/lib -type f \( -name '*.so*' -o -path '*/bin/dot' \) -perm -u+x -exec ldd {} +)
  if grep -F -e "$checkout" -e 'not found' <<<"$libraries"; then
    fail "needs those libraries from outside"
  fi
  for format in svg png pdf; do
    onnxscope graph model.onnxtxt -o "graph.$format"
    test -s "graph.$format"
  done
  grep -q box0 report.html

  "$checkout/.env/build/bin/clang++" -std=c++17 "$checkout/tests/consumer/main.cpp" -o consumer \
    -Iprefix/include -Lprefix/lib -lonnxscope "-Wl,-rpath,$work/prefix/lib"
  answer=$(cd "$checkout" && "$work/consumer")
  [[ $answer == *dla/reduce*"there is no target"* ]] || fail "has a library that answers: $answer"
fi
echo "$platform: every command of the archive runs"
