name: cisave
description: Run only the builds and tests that a change needs, and keep their history between runs.

inputs:
  step:
    description: >-
      "run" runs a command. "decide" writes a plan for shards. "collect", in a
      last job, saves the history of the whole workflow run.
    default: run
  command:
    description: The test command, as a shell would read it.
    default: ""
  flags:
    description: More flags for cisave run or cisave decide, such as --observe.
    default: ""
  suite:
    description: A name for the suite. It joins a plan to its shards.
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
  token:
    description: For "collect", a token that can read this repository's Actions.
    default: ${{ github.token }}

outputs:
  action:
    description: run, partial or skip.
    value: ${{ steps.cisave.outputs.action }}
  full:
    description: true if nothing was left out. Deploy only on that.
    value: ${{ steps.cisave.outputs.full }}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/github/steps.sh" prepare
      env:
        STEP: ${{ inputs.step }}
        SUITE: ${{ inputs.suite }}
        SHARD: ${{ inputs.shard }}

    # Two restores, since one would stop at the pull request's own cache and never see a newer base.
    - if: steps.prepare.outputs.target != ''
      uses: actions/cache/restore@v5
      with:
        path: .cisave/cache
        key: ${{ steps.prepare.outputs.target }}
        restore-keys: ${{ steps.prepare.outputs.target }}
        enableCrossOsArchive: true
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/github/steps.sh" absorb
    - if: steps.prepare.outputs.own != ''
      uses: actions/cache/restore@v5
      with:
        path: .cisave/cache
        key: ${{ steps.prepare.outputs.own }}
        restore-keys: ${{ steps.prepare.outputs.own }}
        enableCrossOsArchive: true
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/github/steps.sh" absorb

    # Without its plan, a shard runs everything.
    - if: inputs.shard != ''
      continue-on-error: true
      uses: actions/download-artifact@v8
      with:
        name: ${{ steps.prepare.outputs.plan }}
        path: ${{ steps.prepare.outputs.folder }}

    - id: cisave
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/github/steps.sh" "$CISAVE_STEP"
      env:
        CISAVE_STEP: ${{ inputs.step }}
        CISAVE_COMMAND: ${{ inputs.command }}
        CISAVE_FLAGS: ${{ inputs.flags }}
        CISAVE_SUITE: ${{ inputs.suite }}
        CISAVE_SHARDS: ${{ inputs.shards }}
        CISAVE_SHARD: ${{ inputs.shard }}
        CISAVE_DIRECTORY: ${{ inputs.working-directory }}
        CISAVE_MATRIX: ${{ toJSON(matrix) }}
        CISAVE_TOKEN: ${{ inputs.step == 'collect' && inputs.token || '' }}

    - if: inputs.step == 'decide'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.prepare.outputs.plan }}
        path: ${{ steps.prepare.outputs.folder }}/plan.json
        overwrite: true
        retention-days: 7

    # A failed run is the one that must not be lost.
    - if: always() && inputs.step == 'run'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/github/steps.sh" export
    - if: always() && inputs.step == 'run'
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.prepare.outputs.runs }}
        path: ${{ steps.prepare.outputs.folder }}/runs.db
        if-no-files-found: ignore
        retention-days: 7

    - if: inputs.step == 'collect' && steps.prepare.outputs.own != ''
      uses: actions/cache/save@v5
      with:
        path: .cisave/cache
        key: ${{ steps.prepare.outputs.own }}${{ github.run_id }}-${{ github.run_attempt }}
        enableCrossOsArchive: true
