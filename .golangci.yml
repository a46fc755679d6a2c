version: "2"

run:
  build-tags: [servers, cluster, secure, yarn, soak]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, nolintlint, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling] # Close, Remove and printing
  settings:
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    depguard:
      # Imports point down this list of layers: each rule lists the layers below its own.
      rules:
        cli:
          files: ["${base-path}/{internal/yarn,internal/jobs,ingest,export,hcat,internal/commit,ddl,metastore,internal/db,internal/format,internal/store,typemap,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/cli}]
        yarn:
          files: ["${base-path}/{ingest,export,hcat,internal/commit,ddl,metastore,internal/db,internal/format,internal/store,typemap,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/yarn}, {pkg: ladle/internal/jobs}]
        ingest:
          files: ["${base-path}/{hcat,internal/commit,ddl,metastore,internal/db,internal/format,internal/store,typemap,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/ingest}, {pkg: ladle/export}]
        hcat:
          files: ["${base-path}/{internal/commit,ddl,metastore,internal/db,internal/format,internal/store,typemap,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/hcat}]
        commit:
          files: ["${base-path}/{ddl,metastore,internal/db,internal/format,internal/store,typemap,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/commit}]
        ddl:
          files: ["${base-path}/{metastore,internal/db,internal/format,internal/store,typemap,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/ddl}]
        metastore:
          files: ["${base-path}/{internal/db,internal/format,internal/store,typemap,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/metastore}]
        db:
          files: ["${base-path}/{internal/format,internal/store,typemap,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/db}]
        format:
          files: ["${base-path}/{internal/store,typemap,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/format}]
        store:
          files: ["${base-path}/{typemap,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/store}]
        typemap:
          files: ["${base-path}/{internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/typemap}]
