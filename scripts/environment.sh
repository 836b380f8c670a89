# Sourced by scripts/run and scripts/test. `prepare EXTRA...` makes .venv hold the package and these extras.
# An extra is installed again only when pyproject.toml has changed. Messages go to standard error.

root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
venv="$root/.venv"

prepare() {
    if ! "$venv/bin/python" -c '' 2>/dev/null || [ ! -x "$venv/bin/pip" ]; then
        local candidate python=""
        for candidate in ${PYTHON:+"$PYTHON"} python3 python3.14 python3.13 python3.12 python3.11; do
            if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
                python="$candidate"
                break
            fi
        done
        if [ -z "$python" ]; then
            echo "error: Python 3.11 or later is needed; set PYTHON to one" >&2
            exit 1
        fi
        "$python" -m venv --clear "$venv" >&2
    fi

    local extra missing="" wanted
    wanted="$root $(cksum < "$root/pyproject.toml")"
    for extra in base "$@"; do
        [ "$(cat "$venv/.installed-$extra" 2>/dev/null)" = "$wanted" ] || missing="$missing $extra"
    done
    [ -n "$missing" ] || return 0

    echo "Installing into .venv:$missing" >&2
    local install=("$venv/bin/python" -m pip install --quiet --disable-pip-version-check) extras
    # Development uses this release of torch. Where it has no wheel, or another is installed, the range in
    # pyproject.toml applies.
    case "$missing" in *train* | *embed*)
        "$venv/bin/python" -m pip show --quiet torch 2>/dev/null ||
            "${install[@]}" torch==2.13.0 2>/dev/null >&2 || true ;;
    esac
    extras="$(IFS=,; echo "$*")"
    (cd "$root" && "${install[@]}" --editable ".${extras:+[$extras]}" >&2)
    for extra in $missing; do
        echo "$wanted" > "$venv/.installed-$extra"
    done
}
