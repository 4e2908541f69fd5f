# shellcheck shell=sh
# Downloads the cisave of a release. Nothing is unpacked until it has been checked against the digest in the workflow.

# sha256 FILE prints the file's digest.
sha256() {
  if command -v sha256sum >/dev/null; then
    sha256sum <"$1" | cut -c1-64
  else
    shasum -a 256 <"$1" | cut -c1-64
  fi
}

# download_checked NAME DIGEST puts a file of the release in the current folder, and fails if it has another digest.
download_checked() {
  curl --silent --show-error --fail --location --retry 2 --max-time 120 --output "$1" --url "${CISAVE_RELEASE%/}/$1" ||
    return
  if [ "$(sha256 "$1")" != "$2" ]; then
    warn "the release's $1 does not have the digest that it should"
    return 1
  fi
}

# platform prints this runner's as the archives name it.
platform() {
  echo "${RUNNER_OS}_$RUNNER_ARCH" | tr '[:upper:]' '[:lower:]' | sed 's/macos/darwin/; s/x64/amd64/'
}

# install_release FOLDER puts the release's cisave there. It runs in a shell of its own, since it changes folders.
install_release() (
  mkdir -p "$1" && cd "$1" || exit
  digest=$(echo "${CISAVE_RELEASE_DIGEST#sha256:}" | tr '[:upper:]' '[:lower:]')
  download_checked checksums.txt "$digest" || exit

  line=$(grep -E "^[0-9a-f]{64}  cisave_[^/]*_$(platform)\.(tar\.gz|zip)$" checksums.txt) || exit
  archive=${line#*  }
  download_checked "$archive" "${line%%  *}" || exit
  case $archive in
    *.zip) unzip -q -o "$archive" cisave.exe ;;
    *) tar -x -z -f "$archive" cisave ;;
  esac
)
