name: piverify
description: Pack a Pi package, install it into real Pi versions, inspect it and smoke-test it.
branding:
  icon: check-circle
  color: green

inputs:
  paths:
    description: What to verify, one per line. Each is a package folder, a monorepo's root, a .tgz or npm:NAME[@VERSION].
    default: .
  pi:
    description: Pi versions, separated by commas or lines. By default the config or the peer ranges decide.
  config:
    description: A config file to use in place of the package's piverify.yaml.
  strict:
    description: Whether warnings fail.
    default: "false"
  since:
    description: Verify only the packages that changed since this Git ref, and their dependents.
  shard:
    description: Verify one share of the packages, as I/N.
  baseline:
    description: The earlier release to compare with and to upgrade from, such as latest or git:origin/main. By default the config decides.
  known:
    description: An earlier JSON report, whose findings are listed and fail nothing. If the file does not exist, none is known.
  comment:
    description: Whether to keep one comment on the pull request up to date with the result. It needs the permission pull-requests write.
    default: "false"
  html:
    description: The name of an artifact to upload the HTML report as. By default none is made.
  tarballs:
    description: Whether to write the verified tarballs. Such a run never takes a cached pass, so turn it off where nothing is published.
    default: "true"
  args:
    description: More arguments for piverify. Quotes group words; nothing is expanded.
  working-directory:
    description: The folder that the other inputs are relative to.
    default: .
  cache:
    description: Whether to keep the binary, the Pi installs and the passes in GitHub's cache.
    default: "true"

outputs:
  verdict:
    description: passed, failed (a package is at fault), invalid (the inputs or the config are wrong) or error (could not verify).
    value: ${{ steps.verify.outputs.verdict }}
  report:
    description: The path of the JSON report. Empty when the verdict is invalid.
    value: ${{ steps.verify.outputs.report }}
  junit:
    description: The path of the JUnit report. Empty when the verdict is invalid.
    value: ${{ steps.verify.outputs.junit }}
  sarif:
    description: The path of the SARIF report, for code scanning. Empty when the verdict is invalid.
    value: ${{ steps.verify.outputs.sarif }}
  html:
    description: The path of the HTML report. Empty unless the input html is set.
    value: ${{ steps.verify.outputs.html }}
  tarballs:
    description: The absolute path of the folder of verified tarballs. Empty unless the verdict is passed and there are some.
    value: ${{ steps.verify.outputs.tarballs }}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      env:
        ACTION_REF: ${{ github.action_ref }}
        CACHE_SCOPE: ${{ toJSON(inputs) }}
      run: bash "$GITHUB_ACTION_PATH/action/prepare.sh"

    - id: binary
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.binary }}
        key: ${{ steps.prepare.outputs.binary-key }}

    # setup-go changes the PATH of the whole job, so it is the last resort.
    - if: steps.binary.outputs.cache-hit != 'true' && steps.prepare.outputs.go-version != ''
      uses: actions/setup-go@v6
      with:
        go-version: ${{ steps.prepare.outputs.go-version }}
        cache: false

    - id: build
      shell: bash
      env:
        BINARY: ${{ steps.prepare.outputs.binary }}
        VERSION: ${{ steps.prepare.outputs.version }}
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"

    - if: inputs.cache == 'true' && steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.binary }}
        key: ${{ steps.prepare.outputs.binary-key }}

    - id: toolchain
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.toolchain }}
        key: ${{ steps.prepare.outputs.toolchain-prefix }}
        restore-keys: ${{ steps.prepare.outputs.toolchain-prefix }}

    # Passes change with each commit and the Pi installs seldom, so each has its own entry.
    # Those that came with the installs may have been withdrawn since.
    - if: inputs.cache == 'true' && inputs.tarballs != 'true'
      shell: bash
      env:
        PASSES: ${{ steps.prepare.outputs.passes }}
      run: rm -rf "$PASSES"

    - if: inputs.cache == 'true' && inputs.tarballs != 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.passes }}
        key: ${{ steps.prepare.outputs.passes-prefix }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.passes-prefix }}

    - id: verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BINARY: ${{ steps.prepare.outputs.binary }}
        PIVERIFY_CACHE: ${{ steps.prepare.outputs.toolchain }}
        TOOLCHAIN_PREFIX: ${{ steps.prepare.outputs.toolchain-prefix }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_PI: ${{ inputs.pi }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_KNOWN: ${{ inputs.known }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_HTML: ${{ inputs.html }}
        INPUT_TARBALLS: ${{ inputs.tarballs }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/action/verify.sh"

    - id: comment
      if: "!cancelled() && steps.verify.outputs.comment != '' && github.event.pull_request.number"
      shell: bash
      env:
        SUMMARY: ${{ steps.verify.outputs.comment }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        TOKEN: ${{ github.token }}
        SCOPE: ${{ inputs.working-directory }} ${{ inputs.paths }} ${{ inputs.pi }} ${{ inputs.shard }}
      run: node "$GITHUB_ACTION_PATH/action/comment.mjs"

    - if: "!cancelled() && steps.verify.outputs.html != ''"
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.html }}
        path: ${{ steps.verify.outputs.html }}

    - if: >-
        !cancelled() && inputs.cache == 'true' && steps.verify.outputs.toolchain-key != '' &&
        steps.verify.outputs.toolchain-key != steps.toolchain.outputs.cache-matched-key
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.toolchain }}
        key: ${{ steps.verify.outputs.toolchain-key }}

    # A failed run is saved too, since it has withdrawn the passes of the packages that failed.
    - if: "!cancelled() && inputs.cache == 'true' && inputs.tarballs != 'true' && steps.verify.outputs.report != ''"
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.passes }}
        key: ${{ steps.prepare.outputs.passes-prefix }}${{ github.run_id }}-${{ github.run_attempt }}
