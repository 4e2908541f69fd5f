version: 2
project_name: cisave

builds:
  - &static
    id: cisave
    binary: cisave
    main: ./cmd/cisave
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    # The version comes from git, even on a machine whose Go settings turn that off.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *static
    id: cisave-lab
    binary: cisave-lab
    main: ./cmd/cisave-lab
  - <<: *static
    id: cisave-hub
    binary: cisave-hub
    main: ./cmd/cisave-hub

# Pipelines fetch cisave on every run, so it comes by itself.
archives:
  - &archive
    id: cisave
    ids: [cisave]
    name_template: "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]
    format_overrides:
      - goos: windows
        formats: [zip]
  - <<: *archive
    id: cisave-lab
    ids: [cisave-lab]
  - <<: *archive
    id: cisave-hub
    ids: [cisave-hub]

checksum:
  name_template: checksums.txt

release:
  github:
    owner: cisave
    name: cisave
