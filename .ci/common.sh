# What .ci/run, .ci/windows and the GitHub workflow share. Source it from the top of the checkout.
# shellcheck shell=bash
unset PYTHONDONTWRITEBYTECODE # or each command that a test starts would compile its libraries again

# Installs the packages of a virtual screen, and any others that are named.
install_packages() {
    local packages=(xvfb xauth xdotool libglu1-mesa libgl1-mesa-dri libfontconfig1 libfribidi0 xz-utils) as_root=()
    packages+=(xterm libglib2.0-bin desktop-file-utils "$@") # the first three start a shortcut as a desktop does
    if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
        [ "$(id -u)" = 0 ] || as_root=(sudo)
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
    fi
}

# Installs the browser that the player's tests drive, unless there is one, and checks the JavaScript.
prepare_the_browser() {
    command -v chromium google-chrome chromium-browser >/dev/null || install_packages chromium
    command -v npm >/dev/null || install_packages npm
    check_javascript
}

check_javascript() {
    npm install --no-audit --no-fund --loglevel error
    npm run --silent check
}

# Takes the public data from MIEN_MIRROR, from a copy beside the checkout, or else downloads it. $1 is a scratch folder.
find_public_data() {
    if [ -z "${MIEN_MIRROR:-}" ] && [ -d ../shared/data ]; then
        export MIEN_MIRROR="$1/mirror"
        mkdir "$MIEN_MIRROR"
        ln -s "$(realpath ../shared/data)"/* "$MIEN_MIRROR"
        tar -xf ../shared/data/ict-facekit.tar.xz -C "$MIEN_MIRROR"
    fi
    uv run --extra lab python -c 'from facemodel import public; public.fetch("", "the public data that the tests use")'
}
