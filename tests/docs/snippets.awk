# Turns each block of C++ in the pages given into a macro: SNIPPET_MODULES_2 is the second in
# modules.md. Its includes go above the macro, and its `main` is named RunSnippet.
# It fails if the file `tests` does not use one.

BEGIN {
  while ((getline line < tests) > 0) used = used line " "
}

FNR == 1 {
  page = FILENAME
  gsub(/.*\/|\.md$/, "", page)
  count = 0
}

/^```cpp$/ {
  name = "SNIPPET_" toupper(page) "_" ++count
  body = ""
  next
}

name && /^```$/ {
  print "#define " name body
  if (used !~ name "[^0-9]") {
    print FILENAME ":" FNR ": " tests " does not use " name > "/dev/stderr"
    status = 1
  }
  name = ""
}

name && /^#include/ { print; next }

name {
  sub(/\/\/.*/, "")
  sub(/^int main\(/, "int RunSnippet(")
  body = body " \\\n" $0
}

END { exit status }
