# shellcheck shell=bash
# Installs what a build needs and is missing. The other scripts source it, from the repository's root.

TARGET="${CARGO_TARGET_DIR:-target}"
export TARGET
CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/dee"

# install_packages NAME...: Debian's or Ubuntu's packages. On another system it only names them.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "If the build fails, install this system's equivalents of: $*" >&2
        return
    fi
    local name missing=() as_root=()
    for name in "$@"; do
        dpkg-query -W -f '${Status}' "$name" 2>/dev/null | grep -q 'ok installed' || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

prepare_server() {
    install_packages build-essential ca-certificates curl
    PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
    if ! command -v cargo >/dev/null; then
        echo "Installing Rust" >&2
        curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
    fi
}

# Mesa's drivers include a software renderer, so the client runs without a GPU.
prepare_client() {
    install_packages pkg-config libasound2-dev libudev-dev libwayland-dev libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0 libxrandr2 \
        libvulkan1 mesa-vulkan-drivers
}

# Some tests read glTF models made by others, which are not in the repository. Fails if there are none.
find_sample_models() {
    DEE_SAMPLE_MODELS=$(realpath -e "${DEE_SAMPLE_MODELS:-../shared/gltf}" 2>/dev/null) && export DEE_SAMPLE_MODELS
}

# Only the tests and linters need these tools.
prepare_tools() {
    prepare_packages world-manager/api/console
    prepare_packages visual-client/web
    if [ ! -x "$CACHE/python/bin/schemathesis" ] || [ ! -x "$CACHE/python/bin/fonttools" ]; then
        python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
        python3 -m venv "$CACHE/python"
        "$CACHE/python/bin/pip" install --quiet fonttools==4.69.1 mypy==2.5.0 ruff==0.17.8 schemathesis==4.32.5
    fi
    PATH="$CACHE/python/bin:$PATH"
}

# prepare_packages FOLDER: the npm packages of that folder's lock file.
prepare_packages() {
    command -v npm >/dev/null || install_packages npm
    if [ "$1/package-lock.json" -nt "$1/node_modules/.package-lock.json" ]; then
        (cd "$1" && npm ci --silent --ignore-scripts)
    fi
}

# The installed Rust may have no wasm32 target, so this is conda-forge's.
prepare_wasm() {
    [ ! -x "$CACHE/wasm/bin/wasm-opt" ] || return 0
    command -v micromamba >/dev/null || install_packages micromamba
    rm -rf "$CACHE/wasm"
    micromamba create -qy -p "$CACHE/wasm" -c conda-forge rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0 binaryen=121
}

# with_wasm COMMAND...: runs it with that toolchain, and a build folder of its own.
with_wasm() {
    PATH="$CACHE/wasm/bin:$CACHE/wasm-bindgen/bin:$PATH" CARGO_TARGET_DIR="$CACHE/wasm-target" "$@"
}
