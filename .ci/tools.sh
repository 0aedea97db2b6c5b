# shellcheck shell=bash
# Sourced by .ci/run: the large tools without which some tests are skipped. Each function installs
# what is missing, and exports where it is.
# shellcheck disable=SC2154

# PyTorch's CPU build, because pip's default one brings gigabytes of CUDA libraries. Nsight Compute's
# package holds NVIDIA's two exporters, which need no GPU.
provide_large_tools() {
    local torch=$cache/pytorch-2.13 nsight=$cache/nsight-2025.3.1
    local tools=$nsight/nsight-compute-2025.3.1
    if ! found micromamba; then
        say "micromamba is not installed: the tests that need PyTorch, Nsight or nvml.h are skipped."
        return
    fi
    if [[ -z ${PROFILEINSIGHT_TORCH_PYTHON:-} ]]; then
        from_conda_forge "$torch" "$torch/bin/torchrun" pytorch-cpu=2.13 python=3.11
        export PROFILEINSIGHT_TORCH_PYTHON=$torch/bin/python
    fi
    if [[ -z ${PROFILEINSIGHT_NSIGHT_PATH:-} ]]; then
        from_conda_forge "$nsight" "$tools/ncu" nsight-compute=2025.3.1
        export PROFILEINSIGHT_NSIGHT_PATH=$tools:$tools/host/target-linux-x64
    fi
    if [[ -z ${PROFILEINSIGHT_NVML_INCLUDE:-} ]]; then
        local include=$cache/nvml-13.2.51/targets/x86_64-linux/include
        from_conda_forge "$cache/nvml-13.2.51" "$include/nvml.h" --no-deps cuda-nvml-dev=13.2.51
        export PROFILEINSIGHT_NVML_INCLUDE=$include
    fi
    local payloads=nvtx3/nvToolsExtPayload.h toolkit=/usr/local/cuda/include
    if [[ -z ${PROFILEINSIGHT_CUDA_INCLUDE:-} && ! (-e $toolkit/$payloads && -e $toolkit/cupti.h) ]]; then
        export PROFILEINSIGHT_CUDA_INCLUDE=$cache/cuda-headers-13.2/targets/x86_64-linux/include
        from_conda_forge "$cache/cuda-headers-13.2" "$PROFILEINSIGHT_CUDA_INCLUDE/$payloads" --no-deps \
            cuda-{cupti-dev,nvtx-dev,cudart-dev_linux-64,crt-dev_linux-64}=13.2
    fi
}

# Debian's package is only unpacked: installing it would start a Prometheus server.
provide_promtool() {
    local folder=$cache/promtool package=promtool
    [[ -z ${PROFILEINSIGHT_PROMTOOL:-} ]] || return 0
    if [[ ! -x $folder/promtool ]]; then
        found apt-get || { say "There is no apt-get: the test with promtool is skipped."; return; }
        quietly apt-get update || true
        apt-cache show promtool 2>/dev/null | grep -q . || package=prometheus
        (cd "$scratch" && quietly apt-get download "$package")
        quietly dpkg-deb --extract "$scratch/$package"_*.deb "$scratch/promtool"
        install -D "$scratch/promtool/usr/bin/promtool" "$folder/promtool"
    fi
    export PROFILEINSIGHT_PROMTOOL=$folder/promtool
}

provide_hatchet() {
    [[ -z ${PROFILEINSIGHT_HATCHET_PYTHON:-} ]] || return 0
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        say "Hatchet needs Python 3.11: the test with it is skipped."
        return
    fi
    require_venv "$cache/hatchet" tests/toolkit/requirements-hatchet.txt --no-compile
    export PROFILEINSIGHT_HATCHET_PYTHON=$cache/hatchet/bin/python
}

provide_older_cuda() {
    local major folder wanted
    [[ $(uname -m) == x86_64 ]] || return 0
    require_venv build/venv scripts/requirements.txt
    for major in 11 12; do
        folder=$cache/cuda-packages-$major wanted=tests/collectors/requirements-cuda-$major.txt
        if ! cmp -s "$wanted" "$folder/requirements.txt"; then
            rm -rf "$folder"
            quietly build/venv/bin/python -m pip install --no-compile --target "$folder" -r "$wanted"
            cp "$wanted" "$folder/requirements.txt"
        fi
        export "PROFILEINSIGHT_CUDA_${major}_PACKAGES=$folder"
    done
}

provide_tools() {
    provide_large_tools
    provide_promtool
    provide_hatchet
    provide_older_cuda
}
