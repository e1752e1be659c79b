# shellcheck shell=bash
# Creates the conda-forge environments that tools/env/NAME.txt describe. Meant to be sourced.
# A line "pip:REQUIREMENT" there is installed by pip, without its dependencies.

TANDEM_ENV_SPECS=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
readonly MICROMAMBA_RELEASE=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0

say() { printf 'tandem: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

check_platform() {
  local platform
  platform=$(uname -sm)
  [[ $platform == "Linux x86_64" ]] ||
    die "Tandem builds on Linux x86-64, and this is $platform." \
      "\"In a container\" in docs/building.md has a recipe."
}

# Prints the folder that holds everything kept outside the checkout.
cache_folder() {
  local folder=${TANDEM_CACHE:-${XDG_CACHE_HOME:-${HOME:?set HOME or TANDEM_CACHE}/.cache}/tandem}
  [[ $folder == /* ]] || folder=$PWD/$folder
  # The path ends up in compiler specs and linker flags, which have no way to quote it.
  [[ $folder != *[[:space:],:\"\'\$\\]* ]] ||
    die "the cache folder \"$folder\" has a space or one of , : \" ' \$ \\ in its path," \
      "which the compiler cannot work from. Set TANDEM_CACHE to another folder."
  if ! mkdir -p "$folder" 2>/dev/null || [[ ! -w $folder ]]; then
    die "cannot write to the cache folder $folder. Set TANDEM_CACHE to another folder."
  fi
  echo "$folder"
}

# check_disk FOLDER GIB
check_disk() {
  local free_kib
  free_kib=$(df -Pk "$1" | awk 'NR == 2 { print $4 }')
  ((free_kib >= $2 * 1024 * 1024)) ||
    die "$1 has $((free_kib / 1024)) MiB free, and setting up needs $2 GiB." \
      "Free some space, or set TANDEM_CACHE to a folder on another disk."
}

# download ADDRESS FILE
download() {
  if [[ $1 == /* || $1 == file://* ]]; then
    cp "${1#file://}" "$2"
  elif command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --connect-timeout 30 --max-time 900 \
      --output "$2" "$1"
  elif command -v wget >/dev/null; then
    wget --quiet --tries=3 --timeout=60 --output-document="$2" "$1"
  else
    die "found none of micromamba, mamba, conda, curl and wget. Install any one of them."
  fi || die "cannot download $1. Set TANDEM_MICROMAMBA_URL to a mirror or a local file."
}

# Prints the path of a program that creates conda environments, downloading one if there is none.
# find_installer CACHE
find_installer() {
  local name own=$1/bin/micromamba
  for name in micromamba mamba conda; do
    type -P "$name" && return
  done
  if [[ ! -x $own ]]; then
    local address=${TANDEM_MICROMAMBA_URL:-$MICROMAMBA_RELEASE/micromamba-linux-64} published actual
    say "downloading $address"
    mkdir -p "$1/bin" || exit
    download "$address" "$own.part"
    download "$address.sha256" "$own.sha256"
    published=$(awk 'NR == 1 { sub(/\r$/, ""); print tolower($1) }' "$own.sha256")
    actual=$(sha256sum <"$own.part" | awk '{ print $1 }')
    if [[ $actual != "$published" ]]; then
      rm -f "$own.part"
      die "$address has the checksum $actual, but the published one is $published"
    fi
    chmod +x "$own.part" && mv "$own.part" "$own" || exit
  fi
  echo "$own"
}

# Prints the prefix of environment NAME, creating it first if need be. The prefix is named after
# the package list, so checkouts with different lists share one cache. It counts as present only
# once it is marked complete; whatever an interrupted run left is removed.
# With BASE, the environment also has the packages of that list that its own does not name.
# ensure_env NAME GIB_NEEDED [BASE]
ensure_env() (
  local cache packages prefix installer package log from_conda=() from_pip=()
  cache=$(cache_folder) || exit
  mapfile -t packages < <(awk '
    { sub(/\r$/, ""); split($1, name, "=") }
    NF && $1 !~ /^#/ && !seen[name[1]]++ { print $1 }
  ' "$TANDEM_ENV_SPECS/$1.txt" ${3:+"$TANDEM_ENV_SPECS/$3.txt"})
  prefix=$cache/envs/$1-$(printf '%s\n' "${packages[@]}" | sha256sum | cut -c1-12)
  if [[ ! -f $prefix/.complete ]]; then
    # The installer inherits the lock, so one that outlives a killed run still keeps others out.
    exec 9>"$cache/install.lock"
    if ! flock --nonblock 9; then
      say "waiting for another run that is setting up $cache"
      flock --wait 3600 9 || die "gave up on $cache/install.lock after an hour"
    fi
  fi
  if [[ ! -f $prefix/.complete ]]; then
    rm -rf "$prefix"
    check_disk "$cache" "$2"
    installer=$(find_installer "$cache") || exit
    for package in "${packages[@]}"; do
      if [[ $package == pip:* ]]; then from_pip+=("${package#pip:}"); else from_conda+=("$package"); fi
    done
    say "creating the $1 environment in $prefix (once; it takes a few minutes)"
    # Packages are unpacked beside the environments, on the disk that was checked, and linked.
    # With --quiet, micromamba would not say why it fails.
    if ! log=$(CONDA_PKGS_DIRS=$cache/packages MAMBA_ROOT_PREFIX=$cache/mamba \
      "$installer" create --yes --prefix "$prefix" --override-channels --channel conda-forge \
      "${from_conda[@]}" 2>&1 </dev/null); then
      tail -n 20 <<<"$log" >&2
      die "$installer could not create the $1 environment. Run the command again to retry."
    fi
    if ((${#from_pip[@]} > 0)); then
      "$prefix/bin/python" -m pip install --quiet --no-deps "${from_pip[@]}" >&2 </dev/null ||
        die "pip could not complete the $1 environment. Run the command again to retry."
    fi
    touch "$prefix/.complete" || exit
  fi
  echo "$prefix"
)

# Prints a folder in which pip has installed a wheel and all that it needs, installing them first if
# need be. WHEEL is a file, or a requirement, which is resolved anew each time.
# ensure_wheel WHEEL
ensure_wheel() (
  local cache python pip chosen folder
  cache=$(cache_folder) && python=$(ensure_env package 3)/bin/python || exit
  pip=("$python" -m pip install --quiet --only-binary=:all: --no-cache-dir --root-user-action=ignore)
  # A file may be for another Python than this one.
  if [[ $1 =~ -cp3([0-9]+)-.*\.whl$ ]]; then pip+=("--python-version=3.${BASH_REMATCH[1]}"); fi
  chosen=$("${pip[@]}" --dry-run --no-deps --target "$cache/wheels" --report - -- "$1" </dev/null) ||
    die "pip cannot find $1"
  folder=$cache/wheels/$("$python" -c '
import json, sys
print(json.load(sys.stdin)["install"][0]["download_info"]["url"].split("/")[-1].replace("%2B", "+")[:-4])' <<<"$chosen") || exit
  mkdir -p "$cache/wheels" && exec 9>"$folder.lock" || exit
  flock --wait 3600 9 || die "gave up on $folder.lock after an hour"
  if [[ ! -f $folder/.complete ]]; then
    rm -rf "$folder"
    check_disk "$cache" 12
    say "installing $1 in $folder (once; it takes a few minutes)"
    TMPDIR=$cache/wheels "${pip[@]}" --no-compile --target "$folder" -- "$1" >&2 </dev/null ||
      die "pip could not install $1. Run the command again to retry."
    touch "$folder/.complete" || exit
  fi
  echo "$folder"
)
