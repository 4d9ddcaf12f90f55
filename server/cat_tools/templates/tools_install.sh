#!/bin/sh
# Installs tryandsee's agent and OmegaT plugin for this user, and joins a job. It needs no administrator rights.
set -eu
wheel={{ wheel_url }}
home="${XDG_DATA_HOME:-$HOME/.local/share}/tryandsee-cat-program"
agent="$home/env/bin/tryandsee-cat"

link="${1:-}"
if [ -z "$link" ]; then
    printf 'Paste the link that your project manager sent you: '
    read -r link
fi

mkdir -p "$home" "$HOME/.local/bin"
curl -fsSL "$wheel" -o "$home/${wheel##*/}"
if [ -x "$agent" ]; then "$agent" stop || true; fi

echo 'Installing. This takes a minute or two.'
if python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    python3 -m venv --clear "$home/env"
    "$home/env/bin/python" -m pip install --quiet --disable-pip-version-check "$home/${wheel##*/}"
else
    echo 'This computer has no Python 3.11 or later, so one is fetched with uv (https://astral.sh/uv).'
    curl -fsSL https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL="$home/uv" sh
    "$home/uv/uv" venv --quiet --clear --python 3.12 "$home/env"
    "$home/uv/uv" pip install --quiet --compile-bytecode --python "$home/env/bin/python" "$home/${wheel##*/}"
fi
ln -sf "$agent" "$HOME/.local/bin/tryandsee-cat"

"$agent" install-omegat
"$agent" join "$link"
command -v tryandsee-cat >/dev/null || echo "The agent's command is $HOME/.local/bin/tryandsee-cat"
