#!/bin/sh
# Install the Debian packages that the given files list. Without the right to, print the line that does.
set -eu

missing=
for package in $(cat "$@"); do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

install="apt-get install -y --no-install-recommends$missing"
[ "$(id -u)" = 0 ] && as_root= || as_root="sudo -n"
if ! $as_root apt-get --version >/dev/null 2>&1; then
    echo "Some tools are missing. On Debian or Ubuntu: sudo apt-get update && sudo $install" >&2
    exit 1
fi
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive $install -qq
