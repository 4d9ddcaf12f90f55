#!/bin/sh
# Installs tryandsee's agent and OmegaT plugin for this user, and joins a job. It needs no administrator rights.
set -eu
wheel={{ wheel_url }}
home="${XDG_DATA_HOME:-$HOME/.local/share}/tryandsee-cat-program"

link="${1:-}"
if [ -z "$link" ]; then
    printf 'Paste the link that your project manager sent you: '
    read -r link
fi

mkdir -p "$home" "$HOME/.local/bin"
# The new agent is built beside the old one, which works on until the new one does.
new=$(mktemp -d "$home/release-XXXXXX")
trap 'rm -rf "$new"; echo "The installation stopped, and has changed nothing. The cause is above." >&2' EXIT
trap 'exit 1' HUP INT TERM
file="$new/${wheel##*/}"
curl -fsSL "$wheel" -o "$file"

with_own_python() {
    case $(python3 -c 'import sys, ensurepip; print("%d.%d" % sys.version_info[:2])' 2>/dev/null) in
        {{ pythons | join(" | ") }}) ;;
        *) return 1 ;;
    esac
    python3 -m venv "$new/env" &&
        "$new/env/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary :all: "$file"
}

echo 'Installing. This takes a minute or two.'
if ! with_own_python; then
    echo "This computer's own Python will not do, so Python {{ fetched }} is fetched with uv (https://astral.sh/uv)."
    curl -fsSL https://astral.sh/uv/install.sh -o "$new/install-uv.sh"
    UV_UNMANAGED_INSTALL="$new/uv" sh "$new/install-uv.sh"
    # A company's proxy may sign with an authority that only the system's store has.
    uv() { "$new/uv/uv" --quiet --system-certs "$@"; }
    uv venv --clear --python {{ fetched }} "$new/env"
    uv pip install --compile-bytecode --only-binary :all: --python "$new/env/bin/python" "$file"
fi
"$new/env/bin/python" -P -c 'import cat_plugin.commands, cat_plugin.agent.running'
trap - EXIT

# An open OmegaT restarts the agent at once, by this path, so the path must lead to the new one first.
rm -rf "$home/env"
ln -s "$new/env" "$home/env"
ln -sf "$home/env/bin/tryandsee-cat" "$HOME/.local/bin/tryandsee-cat"
agent() { "$home/env/bin/python" -P -m cat_plugin "$@"; }
agent stop
for old in "$home"/release-*; do [ "$old" = "$new" ] || rm -rf "$old"; done

agent install-omegat && agent join "$link" || { agent start; exit 1; }
command -v tryandsee-cat >/dev/null || echo "The agent's command is $HOME/.local/bin/tryandsee-cat"
