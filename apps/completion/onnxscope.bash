# shellcheck shell=bash
_onnxscope() {
  local words
  words=$("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=()
  [[ -z $words ]] || mapfile -t COMPREPLY <<<"$words"
}
complete -o default -F _onnxscope onnxscope
