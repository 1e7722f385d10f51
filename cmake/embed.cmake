# Run as a script: writes to OUTPUT a C++ expression whose value is the contents of INPUT, as a std::string_view.
# An array, because compilers limit the length of a string literal.
file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," entries "${hex}")
file(WRITE "${OUTPUT}"
     "[] { static constexpr char kBytes[] = {${entries}}; return std::string_view(kBytes, sizeof kBytes); }()\n")
