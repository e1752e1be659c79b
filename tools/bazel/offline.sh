# shellcheck shell=bash
# Lets Bazel 7 build another workspace without reaching its registry. Meant to be sourced.

# The modules that Bazel 7.7.1 asks for, and that a build of C++ never uses.
readonly UNUSED_MODULES=(apple_support buildozer protobuf rules_java rules_license rules_proto rules_python zlib)

# Writes stand-in modules into the cache, and prints the lines of a bazelrc that put them to use.
# offline_options CACHE STAND_INS INSTALL_BASE
offline_options() {
  local stand_ins=$2 folder name draft
  folder=$1/stand_ins-$(find "$stand_ins" "${BASH_SOURCE[0]}" -type f -exec cat {} + | sha256sum | cut -c1-12)
  if [[ ! -d $folder ]]; then
    draft=$(mktemp -d "$folder.XXXXXX")
    mkdir -p "$draft/registry" "${UNUSED_MODULES[@]/#/$draft/}"
    cp -r "$stand_ins"/{bazel_skylib,rules_cc,rules_python} "$3/platforms" "$draft"
    for name in platforms rules_cc "${UNUSED_MODULES[@]}"; do
      echo "module(name = \"$name\")" >"$draft/$name/MODULE.bazel"
    done
    echo 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")' \
      >>"$draft/platforms/MODULE.bazel"
    # Another run may have been quicker.
    mv -T "$draft" "$folder" 2>/dev/null || rm -rf "$draft"
  fi
  echo "common --registry=file://$folder/registry --lockfile_mode=off"
  for name in platforms rules_cc "${UNUSED_MODULES[@]}"; do
    echo "common --override_module=$name=$folder/$name"
  done
  for name in bazel_skylib rules_cc rules_python; do
    echo "common --override_repository=$name=$folder/$name"
  done
}
