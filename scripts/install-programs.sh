#!/bin/sh
# Installs the Debian programs that the tests use. Tests skip what is missing, except in CI.
set -eu
usual="chromium frr frr-pythontools graphviz iproute2 libyang2-tools lldpd openssh-client
    openssh-server poppler-utils prometheus redis-server slurm-client slurmctld"
packages="${*:-$usual}"

missing=""
for package in $packages; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q "ok installed" ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=""
[ "$(id -u)" = 0 ] || as_root="sudo -n"
if command -v apt-get >/dev/null && $as_root true 2>/dev/null; then
    $as_root apt-get update -qq
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
else
    echo "Some tests will be skipped. To run them: sudo apt-get install$missing" >&2
fi
