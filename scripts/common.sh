# shellcheck shell=bash
# Sourced by the other scripts: paths, messages, and the installation of what they need.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/profileinsight

# shellcheck disable=SC2034
build_needs=(compiler make cmake zlib zstd sqlite)

# One row for each thing that a script may need. A probe is a command, a header, or a case of
# `have`. Commas join several packages; "-" means that the manager has none, or none is needed.
packages='
need         probe                 apt                   dnf                   pacman                  brew
compiler     cc                    gcc,libc6-dev         gcc                   gcc                     -
make         make                  make                  make                  make                    make
ninja        ninja                 ninja-build           ninja-build           ninja                   ninja
cmake        cmake                 cmake                 cmake                 cmake                   cmake
zlib         zlib.h                zlib1g-dev            zlib-devel            zlib                    zlib
zstd         zstd.h                libzstd-dev           libzstd-devel         zstd                    zstd
sqlite       sqlite3.h             libsqlite3-dev        sqlite-devel          sqlite                  sqlite
zstd-command zstd                  zstd                  zstd                  zstd                    zstd
isa-l        isa-l/igzip_lib.h     libisal-dev           isa-l-devel           isa-l                   isa-l
mpi          mpi                   libopenmpi-dev,openmpi-bin openmpi-devel    openmpi                 open-mpi
ncurses      curses.h              libncurses-dev        ncurses-devel         ncurses                 ncurses
microhttpd   microhttpd.h          libmicrohttpd-dev     libmicrohttpd-devel   libmicrohttpd           libmicrohttpd
libdw        elfutils/libdwfl.h    libdw-dev             elfutils-devel        libelf                  -
zsh          zsh                   zsh                   zsh                   zsh                     zsh
mandoc       mandoc                mandoc                mandoc                mandoc                  mandoc
pkg-config   pkg-config            pkg-config            pkgconf               pkgconf                 pkgconf
dpkg-dev     dpkg-shlibdeps        dpkg-dev,file         dpkg-dev              dpkg                    -
git          git                   git                   git                   git                     git
opencl       CL/cl_layer.h         ocl-icd-opencl-dev    ocl-icd-devel         ocl-icd,opencl-headers  -
pocl         pocl-driver           pocl-opencl-icd       pocl                  pocl                    -
tmux         tmux                  tmux                  tmux                  tmux                    tmux
cmocka       cmocka.h              libcmocka-dev         libcmocka-devel       cmocka                  cmocka
python       python-venv           python3,python3-venv  python3               python                  python
gcc          gcc                   gcc,libc6-dev         gcc                   gcc                     gcc
clang        clang                 clang                 clang                 clang                   llvm
sanitizers   clang-runtime         libclang-rt-dev,llvm  compiler-rt,llvm      compiler-rt,llvm        llvm
clang-format clang-format          clang-format          clang-tools-extra     clang                   clang-format
clang-tidy   clang-tidy            clang-tidy            clang-tools-extra     clang                   llvm
shellcheck   shellcheck            shellcheck            ShellCheck            shellcheck              shellcheck
arm-compiler aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu gcc-aarch64-linux-gnu aarch64-linux-gnu-gcc   -
arm-libc     arm-libc              libc6-dev-arm64-cross -                     aarch64-linux-gnu-glibc -
qemu         qemu-aarch64          qemu-user             qemu-user             qemu-user               -
eslint       eslint                eslint                -                     eslint                  eslint
typescript   tsc                   node-typescript       typescript            typescript              typescript
chromium     chromium              chromium              chromium              chromium                -
inter-font   inter-font            fonts-inter           rsms-inter-fonts      inter-font              -
pngquant     pngquant              pngquant              pngquant              pngquant                pngquant
c++          g++                   g++                   gcc-c++               gcc                     gcc
fortran      gfortran              gfortran              gcc-gfortran          gcc-fortran             gcc
mpich        mpicc.mpich           libmpich-dev,mpich    -                     -                       -
libomp       libomp                libomp-dev            libomp-devel          openmp                  libomp
kokkos       libtrilinos_kokkoscore.so libtrilinos-kokkos-dev -                     -                       -
gperftools   libprofiler.so.0      libgoogle-perftools4  gperftools-libs       gperftools              -
likwid       liblikwid.so.5        likwid                likwid                -                       -
libpfm       perfmon/pfmlib.h      libpfm4-dev           libpfm-devel          libpfm                  -
gnu-time     gnu-time              time                  time                  time                    gnu-time
'

say() { printf '%s\n' "$*" >&2; }
die() { say "$*"; exit 1; }
found() { command -v "$1" >/dev/null; }
cores() { nproc 2>/dev/null || getconf _NPROCESSORS_ONLN; }

version() { sed -n 's/^#define PI_VERSION "\(.*\)"$/\1/p' "$root/include/profileinsight/analyze.h"; }

# binary_dir PRESET
binary_dir() {
    if [[ $1 == release ]]; then echo "$root/build"; else echo "$root/build/$1"; fi
}

# quietly COMMAND...: show the output only if the command fails, and leave stdin unread.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || { say "$output"; return 1; }
}

# look_up COLUMN NEED...: the table's entries, one word a line.
look_up() {
    awk -v column="$1" -v needs=" ${*:2} " '
        $1 == "need" { for (i = 1; i <= NF; i++) if ($i == column) field = i }
        index(needs, " " $1 " ") && $field != "-" { print $field }
    ' <<<"$packages" | tr , '\n' | sort -u
}

have() {
    local probe
    probe=$(look_up probe "$1")
    case $probe in
    *.h) "${CC:-cc}" -E -I"${HOMEBREW_PREFIX:-/usr/local}/include" - <<<"#include <$probe>" ;;
    cc) "${CC:-cc}" -E - <<<'#include <stdio.h>' ;;
    arm-libc) aarch64-linux-gnu-gcc -E - <<<'#include <stdio.h>' ;;
    clang-runtime) compgen -G "$(clang -print-runtime-dir)/libclang_rt.fuzzer*" ;;
    mpi) mpicc -E -x c - <<<'#include <mpi.h>' && found mpirun ;;
    libomp) clang -fopenmp -E - <<<'#include <omp.h>' ;;
    lib*.so*) [[ -e $("${CC:-cc}" -print-file-name="$probe") ]] ;;
    gnu-time) type -P gtime || type -P time ;;
    pocl-driver) test -e /etc/OpenCL/vendors/pocl.icd ;;
    inter-font) fc-list -q Inter ;;
    python-venv) python3 -c 'import ensurepip, venv' ;;
    *) found "$probe" ;;
    esac >/dev/null 2>&1
}

# missing NEED...: print those that this machine lacks.
missing() {
    local need
    for need; do have "$need" || echo "$need"; done | xargs
}

# install_advice NEED...: say what is missing, and the command that installs it here.
install_advice() {
    local command
    say "Missing: $*."
    for command in 'apt install' 'dnf install' 'pacman -S' 'brew install'; do
        if found "${command% *}"; then
            say "Install with: $command $(look_up "${command% *}" "$@" | xargs)"
            return
        fi
    done
    say "On Debian the packages are: $(look_up apt "$@" | xargs)"
}

apt_install() {
    local names apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120)
    found apt-get || return 1
    if ((EUID != 0)); then
        found sudo || return 1
        apt=(sudo "${apt[@]}")
    fi
    read -ra names <<<"$(look_up apt "$@" | xargs)"
    say "Installing system packages with apt-get: ${names[*]}"
    # One unreachable source fails the update, yet the install may still succeed.
    quietly "${apt[@]}" update || say "apt-get update failed; trying the lists already here."
    quietly "${apt[@]}" install -y --no-install-recommends "${names[@]}" || return 1
    # CMake remembers what it did not find.
    rm -f "$root"/build/CMakeCache.txt "$root"/build/*/CMakeCache.txt
}

# require NEED...: install those that are missing, or exit saying how to.
require() {
    local needs
    read -ra needs <<<"$(missing "$@")"
    ((${#needs[@]} == 0)) || apt_install "${needs[@]}" || { install_advice "${needs[@]}"; exit 1; }
}

# prefer NEED LOSS: a failed install is not fatal, and is not tried again.
prefer() {
    local tried=$root/build/$1-unavailable
    have "$1" || [[ -e $tried ]] || apt_install "$1" || {
        install_advice "$1"
        say "Going on without it: $2."
        mkdir -p "$root/build" && touch "$tried"
    }
}

require_build_tools() {
    require "${build_needs[@]}"
    prefer isa-l "gzipped traces will load more slowly"
    prefer ncurses "there will be no gpu top"
    prefer microhttpd "there will be no gpu serve"
    prefer libdw "samples will have no callers and no source lines"
}

# from_conda_forge PREFIX PROOF PACKAGE...: install the packages, unless the file PROOF is there.
from_conda_forge() {
    [[ ! -e $2 ]] || return 0
    found micromamba || die "This needs micromamba: see https://mamba.readthedocs.io"
    say "Installing ${*:3} into $1"
    rm -rf "$1"
    quietly micromamba create --yes --root-prefix "$cache/mamba" --prefix "$1" \
        --override-channels --channel conda-forge "${@:3}"
}

# require_venv DIR REQUIREMENTS [PIP OPTION...]: make a virtual environment, unless it is current.
require_venv() {
    local dir=$1 requirements=$2
    [[ -x $dir/bin/python ]] && cmp -s "$requirements" "$dir/requirements.txt" && return
    require python
    say "Installing the Python packages of ${requirements#"$root"/} into ${dir#"$root"/}"
    rm -rf "$dir" # --clear would empty what a link leads to, and then fail.
    quietly python3 -m venv "$dir"
    quietly "$dir/bin/python" -m pip install -r "$requirements" "${@:3}"
    cp "$requirements" "$dir/requirements.txt"
}

# Provide Chromium, and in $browser_python a Python that can drive it.
require_browser() {
    [[ -n ${PROFILEINSIGHT_CHROMIUM:-} ]] || require chromium
    export PROFILEINSIGHT_CHROMIUM=${PROFILEINSIGHT_CHROMIUM:-$(command -v chromium)}
    require_venv "$root/build/browser-venv" "$root/scripts/requirements-browser.txt"
    # shellcheck disable=SC2034
    browser_python=$root/build/browser-venv/bin/python
}
