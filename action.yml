name: cisave
description: Run only the builds and tests that a change needs, and keep their history between runs.

inputs:
  step:
    description: >-
      "run" runs a command. "gate" says before a job's set-up whether its tests
      can be skipped. "decide" writes a plan for shards. "culprit", after a
      failure, names the commit that caused it. "collect", in a last job, saves
      the history of the whole workflow run.
    default: run
  command:
    description: The test command, as a shell would read it.
    default: ""
  flags:
    description: More flags for the cisave command of the step, such as --observe.
    default: ""
  suite:
    description: A name for the suite. It joins a plan to its shards, and "gate" and "culprit" to "run".
    default: ""
  shards:
    description: For "decide", the number of jobs that will share the plan.
    default: "1"
  shard:
    description: For "run", this job's share of the plan, as I/N.
    default: ""
  working-directory:
    description: The folder in which the command runs.
    default: .
  release:
    description: >-
      The address of a release's files, such as
      https://github.com/cisave/cisave/releases/download/v1.0.0. Its cisave is
      then used, which is quicker than building one. It needs "release-digest".
    default: ""
  release-digest:
    description: The SHA-256 of that release's checksums.txt, which pins the archive of every platform.
    default: ""
  token:
    description: For "collect" and for pushes to reduced branches, a token that can read this repository's Actions.
    default: ${{ github.token }}

outputs:
  action:
    description: run, partial or skip.
    value: ${{ steps.cisave.outputs.action }}
  full:
    description: true if nothing was left out. Deploy only on that, or on already-passed.
    value: ${{ steps.cisave.outputs.full }}
  already-passed:
    description: true if nothing ran because the very same files have passed the whole suite.
    value: ${{ steps.cisave.outputs.already-passed }}

# integrations/github/common.sh explains how the history is kept. Only the step "cisave" may fail the job.
runs:
  using: composite
  steps:
    - id: prepare
      continue-on-error: true
      shell: sh
      run: . "$GITHUB_ACTION_PATH/integrations/github/prepare.sh"
      env:
        CISAVE_STEP: ${{ inputs.step }}
        CISAVE_COMMAND: ${{ inputs.command }}
        CISAVE_SUITE: ${{ inputs.suite }}
        CISAVE_SHARD: ${{ inputs.shard }}
        CISAVE_DIRECTORY: ${{ inputs.working-directory }}
        CISAVE_MATRIX: ${{ toJSON(matrix) }}
        CISAVE_RELEASE: ${{ inputs.release }}
        CISAVE_RELEASE_DIGEST: ${{ inputs.release-digest }}
        EVENT_ACTION: ${{ github.event.action }}

    # Read the history. The ref's own cache and its target branch's are restored separately, because a single restore
    # would stop at the pull request's own cache, and never see a newer base.
    - id: own-marker
      if: steps.prepare.outputs.own-markers != ''
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        path: .cisave/marker
        key: ${{ steps.prepare.outputs.own-markers }}
        restore-keys: ${{ steps.prepare.outputs.own-markers }}
        lookup-only: true
        enableCrossOsArchive: true
    - id: target-marker
      if: steps.prepare.outputs.target-markers != ''
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        path: .cisave/marker
        key: ${{ steps.prepare.outputs.target-markers }}
        restore-keys: ${{ steps.prepare.outputs.target-markers }}
        lookup-only: true
        enableCrossOsArchive: true
    - id: own
      if: steps.prepare.outputs.own != ''
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        path: .cisave/cache
        key: ${{ steps.prepare.outputs.own }}
        restore-keys: ${{ steps.prepare.outputs.own }}
        enableCrossOsArchive: true
    - if: steps.prepare.outputs.own != ''
      continue-on-error: true
      shell: sh
      run: |
        . "$GITHUB_ACTION_PATH/integrations/github/common.sh"
        set_aside own
    - id: target
      if: steps.prepare.outputs.target != ''
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        path: .cisave/cache
        key: ${{ steps.prepare.outputs.target }}
        restore-keys: ${{ steps.prepare.outputs.target }}
        enableCrossOsArchive: true
    # A pull request's records reach the branch's cache only after this job, so those of these files are fetched.
    - id: same-files
      if: steps.prepare.outputs.same-files != ''
      continue-on-error: true
      uses: actions/github-script@v8
      with:
        github-token: ${{ inputs.token }}
        script: await require(process.env.SCRIPT).downloadSameFiles({github, context, core})
      env:
        SCRIPT: ${{ steps.prepare.outputs.scripts }}/api.js
        FOLDER: ${{ steps.prepare.outputs.folder }}
        ARTIFACT: ${{ steps.prepare.outputs.same-files }}
    - id: load
      if: steps.prepare.outcome == 'success' && inputs.step != 'collect' && inputs.shard == ''
      continue-on-error: true
      shell: sh
      run: . "$GITHUB_ACTION_PATH/integrations/github/load.sh"
      env:
        OWN_PREFIX: ${{ steps.prepare.outputs.own }}
        OWN_RESTORED: ${{ steps.own.outputs.cache-matched-key }}
        OWN_MARKER: ${{ steps.own-marker.outputs.cache-matched-key }}
        TARGET_RESTORED: ${{ steps.target.outputs.cache-matched-key }}
        TARGET_MARKER: ${{ steps.target-marker.outputs.cache-matched-key }}
        EXPECTS_CACHE: ${{ steps.prepare.outputs.expects-cache }}
        SUITE_DIGEST: ${{ steps.prepare.outputs.suite }}
        SHARDS: ${{ inputs.step == 'decide' && inputs.shards || '1' }}

    # A shard downloads its plan. If that fails, the shard runs everything.
    - if: steps.prepare.outcome == 'success' && inputs.shard != ''
      continue-on-error: true
      uses: actions/download-artifact@v8
      with:
        name: ${{ steps.prepare.outputs.plan }}
        path: ${{ steps.prepare.outputs.folder }}/plan

    # The command gets bash wherever there is one, as it would under "run:".
    - id: cisave
      if: inputs.step != 'collect'
      shell: ${{ steps.prepare.outputs.shell || 'sh' }}
      run: . "$GITHUB_ACTION_PATH/integrations/github/run.sh"
      env:
        CISAVE_STEP: ${{ inputs.step }}
        CISAVE_COMMAND: ${{ inputs.command }}
        CISAVE_FLAGS: ${{ inputs.flags }}
        CISAVE_SUITE: ${{ inputs.suite }}
        CISAVE_SHARDS: ${{ inputs.shards }}
        CISAVE_SHARD: ${{ inputs.shard }}
        CISAVE_DIRECTORY: ${{ inputs.working-directory }}
        CISAVE_MATRIX: ${{ toJSON(matrix) }}
        CISAVE_COMPLETE: ${{ steps.load.outputs.complete }}

    - if: steps.prepare.outcome == 'success' && inputs.step == 'decide'
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.prepare.outputs.plan }}
        path: ${{ steps.prepare.outputs.folder }}/plan
        if-no-files-found: ignore
        overwrite: true
        retention-days: 7

    # Upload this job's record. These steps also run after a failure, whose record matters most.
    - id: export
      if: always() && steps.prepare.outputs.marker != '' && (inputs.step == 'run' || inputs.step == 'gate')
      continue-on-error: true
      shell: sh
      run: . "$GITHUB_ACTION_PATH/integrations/github/export.sh"
      env:
        ARTIFACT: ${{ steps.prepare.outputs.runs }}
        MARKER_KEY: ${{ steps.prepare.outputs.marker }}
        OUTCOME: ${{ steps.cisave.outcome }}
        SUITE_DIGEST: ${{ steps.prepare.outputs.suite }}
        SHARD: ${{ inputs.shard }}
    - id: upload
      if: always() && steps.export.outcome == 'success'
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.prepare.outputs.runs }}
        path: ${{ steps.prepare.outputs.folder }}/upload
        if-no-files-found: ignore
        retention-days: 7
    # Only a marker's key matters, but a cache must hold a file.
    - id: marker
      if: >-
        always() && steps.export.outcome != 'skipped' && steps.cisave.outputs.already-failed != 'true' &&
        (steps.cisave.outcome == 'failure' || steps.upload.outcome != 'success')
      continue-on-error: true
      shell: sh
      run: mkdir -p .cisave && touch .cisave/marker
    - if: always() && steps.marker.outcome == 'success'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: .cisave/marker
        key: ${{ steps.prepare.outputs.marker }}
        enableCrossOsArchive: true

    # The next steps are "collect". This download uses no token, so it does not count against the API's rate limit.
    - id: download
      if: inputs.step == 'collect' && steps.prepare.outputs.own != ''
      continue-on-error: true
      uses: actions/download-artifact@v8
      with:
        pattern: cisave-runs-${{ github.run_attempt }}-*
        merge-multiple: true
        path: ${{ steps.prepare.outputs.folder }}/downloads
    - id: api
      if: inputs.step == 'collect' && steps.prepare.outputs.own != ''
      continue-on-error: true
      uses: actions/github-script@v8
      with:
        github-token: ${{ inputs.token }}
        retries: 2
        script: await require(process.env.SCRIPT).collect({github, context, core})
      env:
        SCRIPT: ${{ steps.prepare.outputs.scripts }}/api.js
        FOLDER: ${{ steps.prepare.outputs.folder }}
        PREFIX: ${{ steps.prepare.outputs.own }}
        RESTORED: ${{ steps.own.outputs.cache-matched-key }}
    - id: collect
      if: inputs.step == 'collect' && steps.prepare.outputs.own != ''
      continue-on-error: true
      shell: sh
      run: . "$GITHUB_ACTION_PATH/integrations/github/collect.sh"
      env:
        PREFIX: ${{ steps.prepare.outputs.own }}
        RESTORED: ${{ steps.own.outputs.cache-matched-key }}
        EXPECTS_CACHE: ${{ steps.prepare.outputs.expects-cache }}
        FIRST: ${{ steps.api.outputs.first }}
        DOWNLOAD: ${{ steps.download.outcome }}
    - if: steps.collect.outputs.save == 'true'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: .cisave/cache
        key: ${{ steps.prepare.outputs.own }}${{ github.run_id }}-${{ github.run_attempt }}
        enableCrossOsArchive: true
    - if: steps.collect.outputs.path-without-zstd != ''
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: .cisave/cache
        key: ${{ steps.prepare.outputs.own }}${{ github.run_id }}-${{ github.run_attempt }}-gzip
        enableCrossOsArchive: true
      env:
        PATH: ${{ steps.collect.outputs.path-without-zstd }}
    - if: steps.collect.outcome == 'success'
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: cisave-shared
        path: ${{ steps.prepare.outputs.folder }}/shared.db
        if-no-files-found: ignore
        overwrite: true
        retention-days: 7
    - if: steps.collect.outputs.same-files != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.collect.outputs.same-files }}
        path: ${{ steps.prepare.outputs.folder }}/shared.db
        if-no-files-found: ignore
        overwrite: true
        retention-days: 7

    - if: always()
      continue-on-error: true
      shell: sh
      run: |
        . "$GITHUB_ACTION_PATH/integrations/github/common.sh"
        clean_workspace
