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
          files: ["${base-path}/{internal/yarn,internal/jobs,ingest,export,hcat,internal/merge,internal/increment,internal/compare,internal/dataset,internal/commit,internal/acid,ddl,metastore,internal/db,internal/format,internal/store,internal/hadoopconf,internal/hadooprpc,internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/cli}]
        yarn:
          files: ["${base-path}/{ingest,export,hcat,internal/merge,internal/increment,internal/compare,internal/dataset,internal/commit,internal/acid,ddl,metastore,internal/db,internal/format,internal/store,internal/hadoopconf,internal/hadooprpc,internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/yarn}, {pkg: ladle/internal/jobs}]
        ingest:
          files: ["${base-path}/{hcat,internal/merge,internal/increment,internal/compare,internal/dataset,internal/commit,internal/acid,ddl,metastore,internal/db,internal/format,internal/store,internal/hadoopconf,internal/hadooprpc,internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/ingest}, {pkg: ladle/export}]
        hcat:
          files: ["${base-path}/{internal/dataset,internal/commit,internal/acid,ddl,metastore,internal/db,internal/format,internal/store,internal/hadoopconf,internal/hadooprpc,internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/hcat}, {pkg: ladle/internal/merge}, {pkg: ladle/internal/increment}, {pkg: ladle/internal/compare}]
        dataset:
          files: ["${base-path}/{internal/commit,internal/acid,ddl,metastore,internal/db,internal/format,internal/store,internal/hadoopconf,internal/hadooprpc,internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/dataset}]
        commit:
          files: ["${base-path}/{metastore,internal/db,internal/format,internal/store,internal/hadoopconf,internal/hadooprpc,internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/commit}, {pkg: ladle/internal/acid}, {pkg: ladle/ddl}]
        metastore:
          files: ["${base-path}/{internal/db,internal/format,internal/store,internal/hadoopconf,internal/hadooprpc,internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/metastore}]
        db:
          files: ["${base-path}/{internal/format,internal/store,internal/hadoopconf,internal/hadooprpc,internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/db}]
        format:
          files: ["${base-path}/{internal/store,internal/hadoopconf,internal/hadooprpc,internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/format}]
        store:
          files: ["${base-path}/{internal/hadoopconf,internal/hadooprpc,internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/store}]
        hadoopconf:
          files: ["${base-path}/{internal/auth,typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/hadoopconf}, {pkg: ladle/internal/hadooprpc}]
        auth:
          files: ["${base-path}/{typemap,internal/bucket,internal/stats,internal/spill,internal/checksum,internal/batch}/**", "!$test"]
          deny: [{pkg: ladle/internal/auth}]
        typemap:
          files: ["${base-path}/internal/batch/**", "!$test"]
          deny: [{pkg: ladle/typemap}, {pkg: ladle/internal/bucket}, {pkg: ladle/internal/stats}, {pkg: ladle/internal/spill}, {pkg: ladle/internal/checksum}]
