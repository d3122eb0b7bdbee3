name: shiftvet
description: Judge the OpenShift install-configs and machine manifests in a repository, and annotate their lines
branding: {icon: check-circle, color: red}

inputs:
  paths:
    description: Files and folders, one a line. Make it empty for just the clusters in shiftvet.yaml
    default: .
  base:
    description: The Git revision to compare with, such as the pull request's base. With it, `shiftvet plan` runs in place of `check`
    default: ""
  args:
    description: Further arguments of the command, separated by white space, such as `--offline --expand`
    default: ""
  working-directory:
    description: Where shiftvet.yaml and the paths are
    default: .
  features:
    description: The cloud clients to build, such as `aws,azure`. None is needed with facts files or `--offline`
    default: ""

runs:
  using: composite
  steps:
    - name: Look for shiftvet
      id: find
      shell: bash
      env:
        FEATURES: ${{ inputs.features }}
      run: |
        command -v shiftvet >/dev/null && exit 0
        cd "$GITHUB_ACTION_PATH"
        sources=$(find Cargo.toml Cargo.lock src templates examples -type f | LC_ALL=C sort | git hash-object --stdin-paths)
        echo "key=shiftvet-$RUNNER_OS-$RUNNER_ARCH-$(git hash-object --stdin <<<"$sources $FEATURES")" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/shiftvet/bin" >>"$GITHUB_PATH"
    - name: Restore an earlier build
      id: cache
      if: steps.find.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/shiftvet
        key: ${{ steps.find.outputs.key }}
    - name: Build
      if: steps.find.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        FEATURES: ${{ inputs.features }}
      run: |
        # Cargo would read the settings of the repository that is being judged.
        cd "$RUNNER_TEMP"
        rustup toolchain install 1.95 --profile minimal
        cargo +1.95 install --locked --path "$GITHUB_ACTION_PATH" --root shiftvet --no-default-features --features "$FEATURES"
    - name: Keep the build, even if the check fails
      if: steps.find.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/shiftvet
        key: ${{ steps.find.outputs.key }}
    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        BASE: ${{ inputs.base }}
      run: |
        read -r -d '' -a args <<<"$ARGS" || true
        paths=()
        while read -r path; do
          if [[ -n $path ]]; then paths+=("$path"); fi
        done <<<"$PATHS"
        command=(check)
        if [[ -n $BASE ]]; then
          command=(plan "--base=$BASE")
          # The run below gives the exit code, and tells why if this one cannot run.
          shiftvet "${command[@]}" --format markdown "${args[@]}" -- "${paths[@]}" >>"$GITHUB_STEP_SUMMARY" 2>/dev/null || true
        fi
        shiftvet "${command[@]}" --format github "${args[@]}" -- "${paths[@]}"
