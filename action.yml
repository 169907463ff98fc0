name: trodden
description: Snapshot-test an AI agent, and fail when its behaviour changed in a way that matters.
branding:
  icon: git-commit
  color: green

inputs:
  script:
    description: The agent's script, or a suite or bundle file. By default, the agent of trodden.yaml.
    default: ""
  config:
    description: The configuration file. By default, trodden.yaml in the working directory or above.
    default: ""
  args:
    description: Further arguments, such as `--replay --shard 1/3`. Quotes group words; nothing is expanded.
    default: ""
  comment:
    description: Whether to keep a comment on the pull request. It needs `pull-requests` write permission.
    default: "true"
  working-directory:
    description: Where to run.
    default: .
  command:
    description: "`ci`, or `merge` to join the reports that `args` names."
    default: ci
  github-token:
    description: The token for the comment.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Name the build
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find CMakeLists.txt include src -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
        libc=$(getconf GNU_LIBC_VERSION)
        echo "key=trodden-$(uname -m)-${libc// /-}-${digest:0:32}" >> "$GITHUB_OUTPUT"

    - name: Restore the binary
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/trodden-bin
        key: ${{ steps.source.outputs.key }}

    - name: Build
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        .ci/build
        install -D build/trodden "$RUNNER_TEMP/trodden-bin/trodden"

    # Saved before the agent runs, and so also where the gate then fails.
    - name: Save the binary
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/trodden-bin
        key: ${{ steps.source.outputs.key }}

    - name: Run trodden
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_SCRIPT: ${{ inputs.script }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        GITHUB_TOKEN: ${{ inputs.comment == 'true' && inputs.github-token || '' }}
      run: |
        echo "$RUNNER_TEMP/trodden-bin" >> "$GITHUB_PATH"
        words=("$INPUT_COMMAND")
        if [[ -n $INPUT_SCRIPT ]]; then words+=("$INPUT_SCRIPT"); fi
        if [[ -n $INPUT_CONFIG ]]; then words+=(--config "$INPUT_CONFIG"); fi
        if [[ ${INPUT_COMMENT,,} == true ]]; then words+=(--comment); fi
        # xargs honours quotes and, unlike eval, runs nothing.
        xargs --no-run-if-empty printf '%s\0' <<< "$INPUT_ARGS" > "$RUNNER_TEMP/trodden-args"
        mapfile -d '' further < "$RUNNER_TEMP/trodden-args"
        "$RUNNER_TEMP/trodden-bin/trodden" "${words[@]}" "${further[@]}"
