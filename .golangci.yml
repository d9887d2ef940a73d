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
        purego:
          files: ["!**/cmd/ibkit-verbs/internal/ibverbs/*.go"]
          deny: [{ pkg: github.com/ebitengine/purego, desc: "it makes a program dynamic, so only the companion may link it" }]
        tables:
          files: ["!**/format/*.go"]
          deny: [{ pkg: github.com/olekukonko/tablewriter, desc: use format.Table }]
        # The layers, from the bottom up; docs/architecture.md has the table. Each may import itself and what it allows.
        # Tests may import any layer.
        layer-plumbing:
          list-mode: lax
          files: [
            "${base-path}/internal/atomicfile/**", "${base-path}/internal/fault/**", "${base-path}/internal/lists/**",
            "${base-path}/internal/loopback/**", "${base-path}/internal/text/**", "${base-path}/internal/version/**",
            "!$test",
          ]
          allow: [
            ibkit/internal/atomicfile, ibkit/internal/fault, ibkit/internal/lists, ibkit/internal/loopback,
            ibkit/internal/text, ibkit/internal/version,
          ]
          deny: &other-layers [{ pkg: ibkit/, desc: "this layer may not import it; share code by moving it down" }]
        layer-transport:
          list-mode: lax
          files: ["${base-path}/umad/**", "!$test"]
          allow: [
            ibkit/internal/atomicfile, ibkit/internal/fault, ibkit/internal/lists, ibkit/internal/loopback,
            ibkit/internal/text, ibkit/internal/version, ibkit/umad,
          ]
          deny: *other-layers
        layer-graph:
          list-mode: lax
          files: [
            "${base-path}/fabric/**", "${base-path}/format/**", "${base-path}/internal/attr/**",
            "${base-path}/internal/names/**", "${base-path}/internal/sweep/**", "!$test",
          ]
          allow: [
            ibkit/internal/atomicfile, ibkit/internal/fault, ibkit/internal/lists, ibkit/internal/loopback,
            ibkit/internal/text, ibkit/internal/version, ibkit/umad, ibkit/fabric, ibkit/format, ibkit/internal/attr,
            ibkit/internal/names, ibkit/internal/sweep,
          ]
          deny: *other-layers
        layer-libraries:
          list-mode: lax
          files: [
            "${base-path}/devinfo/**", "${base-path}/ibstat/**", "${base-path}/perfquery/**", "${base-path}/saquery/**",
            "!$test",
          ]
          allow: [
            ibkit/internal/atomicfile, ibkit/internal/fault, ibkit/internal/lists, ibkit/internal/loopback,
            ibkit/internal/text, ibkit/internal/version, ibkit/umad, ibkit/fabric, ibkit/format, ibkit/internal/attr,
            ibkit/internal/names, ibkit/internal/sweep, ibkit/devinfo, ibkit/ibstat, ibkit/perfquery, ibkit/saquery,
          ]
          deny: *other-layers
        layer-surveys:
          list-mode: lax
          files: ["${base-path}/internal/match/**", "${base-path}/internal/paths/**", "${base-path}/internal/survey/**", "!$test"]
          allow: [
            ibkit/internal/atomicfile, ibkit/internal/fault, ibkit/internal/lists, ibkit/internal/loopback,
            ibkit/internal/text, ibkit/internal/version, ibkit/umad, ibkit/fabric, ibkit/format, ibkit/internal/attr,
            ibkit/internal/names, ibkit/internal/sweep, ibkit/internal/match, ibkit/internal/paths, ibkit/internal/survey,
          ]
          deny: *other-layers
        layer-offline:
          list-mode: lax
          files: ["${base-path}/internal/offline/**", "!$test"]
          allow: [
            ibkit/internal/atomicfile, ibkit/internal/fault, ibkit/internal/lists, ibkit/internal/loopback,
            ibkit/internal/text, ibkit/internal/version, ibkit/umad, ibkit/fabric, ibkit/internal/attr, ibkit/internal/names,
            ibkit/internal/sweep, ibkit/internal/match, ibkit/internal/paths, ibkit/internal/survey, ibkit/internal/offline,
          ]
          deny: *other-layers
        layer-judgement:
          list-mode: lax
          files: ["${base-path}/internal/check/**", "${base-path}/internal/guard/**", "!$test"]
          allow: [
            ibkit/internal/atomicfile, ibkit/internal/fault, ibkit/internal/lists, ibkit/internal/loopback,
            ibkit/internal/text, ibkit/internal/version, ibkit/umad, ibkit/fabric, ibkit/format, ibkit/internal/attr,
            ibkit/internal/names, ibkit/internal/sweep, ibkit/devinfo, ibkit/ibstat, ibkit/perfquery, ibkit/saquery,
            ibkit/internal/match, ibkit/internal/paths, ibkit/internal/survey, ibkit/internal/offline, ibkit/internal/check,
            ibkit/internal/guard,
          ]
          deny: *other-layers
        layer-tools:
          list-mode: lax
          files: ["${base-path}/internal/tool/**", "!$test"]
          allow: [
            ibkit/internal/atomicfile, ibkit/internal/fault, ibkit/internal/lists, ibkit/internal/loopback,
            ibkit/internal/text, ibkit/internal/version, ibkit/umad, ibkit/fabric, ibkit/format, ibkit/internal/attr,
            ibkit/internal/names, ibkit/internal/sweep, ibkit/devinfo, ibkit/ibstat, ibkit/perfquery, ibkit/saquery,
            ibkit/internal/match, ibkit/internal/paths, ibkit/internal/survey, ibkit/internal/offline, ibkit/internal/check,
            ibkit/internal/guard, ibkit/internal/tool,
          ]
          deny: *other-layers
        layer-classic:
          list-mode: lax
          files: ["${base-path}/internal/classic/**", "!$test"]
          allow: [
            ibkit/internal/atomicfile, ibkit/internal/fault, ibkit/internal/lists, ibkit/internal/loopback,
            ibkit/internal/text, ibkit/internal/version, ibkit/umad, ibkit/fabric, ibkit/format, ibkit/internal/attr,
            ibkit/internal/names, ibkit/internal/sweep, ibkit/devinfo, ibkit/ibstat, ibkit/perfquery, ibkit/saquery,
            ibkit/internal/match, ibkit/internal/paths, ibkit/internal/survey, ibkit/internal/offline, ibkit/internal/check,
            ibkit/internal/guard, ibkit/internal/classic,
          ]
          deny: *other-layers
        # This also holds for a package that is in none of the layers yet.
        commands:
          files: ["!${base-path}/cmd/**", "!${base-path}/internal/tool/**", "!${base-path}/internal/classic/**", "!$test"]
          deny:
            - { pkg: ibkit/internal/classic, desc: only cmd imports a command's package }
            - { pkg: ibkit/internal/tool, desc: only cmd imports a command's package }
        test-helpers:
          files: ["!${base-path}/lab/**", "!${base-path}/cmd/internal/labtest/**", "!$test"]
          deny:
            - { pkg: ibkit/internal/fabrictest, desc: only tests and the lab use made-up fabrics }
            - { pkg: ibkit/internal/hosttest, desc: only tests and the lab use made-up hosts }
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
