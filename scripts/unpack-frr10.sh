#!/bin/sh
# Unpacks Debian 13's FRR 10 into a folder, without touching the system.
# Then: SUPERSPINE_FRR=FOLDER superspine lab up ...
set -eu
mkdir -p "$1"
home=$(cd "$1" && pwd)
root="$home/root"
mkdir -p "$home/apt/lists/partial" "$home/apt/archives/partial" "$root"

# The system's own mirror and keys, with a private package state.
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -v security | head -n 1)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" \
    > "$home/apt/sources.list"
: > "$home/apt/status"
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$home/apt/sources.list" -o Dir::Etc::SourceParts=/nonexistent \
        -o Dir::State::Lists="$home/apt/lists" -o Dir::State::status="$home/apt/status" \
        -o Dir::Cache="$home/apt" -o Dir::Cache::Archives="$home/apt/archives" \
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1 "$@"
}
private_apt update
private_apt install --yes --download-only --no-install-recommends frr
for package in "$home"/apt/archives/*.deb; do dpkg -x "$package" "$root"; done
rm -r "$home/apt"

libraries=$(dirname "$(find "$root" -name libc.so.6 | head -n 1)")
loader=$(find "$libraries" -maxdepth 1 -name 'ld-linux*' | head -n 1)
for program in bin/vtysh lib/frr/mgmtd lib/frr/zebra lib/frr/staticd lib/frr/bfdd lib/frr/bgpd; do
    wrapper="$home/$(basename "$program")"
    printf '#!/bin/sh\nexec "%s" --library-path "%s:%s/frr" "%s" "$@"\n' \
        "$loader" "$libraries" "$libraries" "$root/usr/$program" > "$wrapper"
    chmod +x "$wrapper"
done
