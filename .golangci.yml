version: "2"
run:
  build-tags: [lab]
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocognit, intrange, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      # Text goes to a buffered writer, which keeps its first error for Flush.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, io.WriteString]
    gocognit:
      min-complexity: 30
    depguard:
      rules:
        cli:
          files: ["!**/cmd/internal/app/*.go"]
          deny: [{ pkg: github.com/urfave/cli, desc: only cmd/internal/app reads command lines }]
        static:
          files: ["!$test", "!**/lab/**"]
          deny:
            - { pkg: C$, desc: "releases are built with CGO_ENABLED=0" }
            - { pkg: plugin$, desc: "it needs cgo, and releases are built without" }
            - { pkg: os/user, desc: "without cgo it knows only /etc/passwd, and clusters keep their users in LDAP" }
        tables:
          files: ["!**/format/*.go"]
          deny: [{ pkg: github.com/olekukonko/tablewriter, desc: use format.Table }]
  exclusions:
    rules:
      - linters: [errcheck]
        source: ^\s*defer .*\.(Close|Remove|RemoveAll)\(
      - linters: [staticcheck]
        text: "SA5008: .*`hex` tag option" # package format reads it
      - linters: [gocognit]
        path: _test\.go$
formatters:
  enable: [gofmt]
