version: 2
project_name: piverify

builds:
  - main: ./cmd/piverify
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/piverify/piverify/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, piverify.schema.json]

checksum:
  name_template: checksums.txt

release:
  github:
    owner: piverify
    name: piverify
  prerelease: auto
