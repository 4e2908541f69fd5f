version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - godot
    - lll
    - misspell
    - nakedret
    - nilerr
    - noctx
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        pure:
          files: ["**/features/**", "**/infer/**", "!$test"]
          deny:
            - { pkg: os, desc: "features and infer touch no file; the caller hands them values" }
            - { pkg: net, desc: "features and infer touch no network; the caller hands them values" }
            - { pkg: github.com/cisave/cisave/internal, desc: "features and infer know no repository, runner or store" }
        use-case:
          files: ["**/internal/job/**", "!$test"]
          deny:
            - { pkg: github.com/spf13, desc: "job does not know the command line" }
            - { pkg: github.com/cisave/cisave/internal/cli, desc: "job does not know the command line" }
        safe:
          deny:
            - { pkg: unsafe, desc: "use an explicit type and a library's encoding" }
    errcheck:
      # Printing to a terminal, and closing or removing what was only read.
      exclude-functions:
        - fmt.Fprintf
        - fmt.Fprintln
        - fmt.Fprint
        - os.RemoveAll
    gocognit:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 4
    revive:
      enable-default-rules: true
      rules:
        - { name: argument-limit, arguments: [6] }
        - { name: function-result-limit, arguments: [3] }
  exclusions:
    rules:
      - linters: [errcheck]
        source: "defer file\\.Close\\(\\)"
      # A test's table and its checks read best in one function.
      - linters: [gocognit]
        path: _test\.go
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/cisave/cisave]
