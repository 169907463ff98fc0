# Save as azure-pipelines.yml. Set the variable TRODDEN_GIT_URL to your copy of trodden.
trigger: [main]

pool:
  vmImage: ubuntu-24.04

variables:
  TRODDEN_REF: main # Name a tag or a commit: the cache lasts until this changes.

steps:
  - task: Cache@2
    inputs:
      key: trodden | ubuntu24 | "$(TRODDEN_REF)"
      path: .trodden/bin
  - displayName: Build trodden
    bash: |
      set -e
      if [ ! -x .trodden/bin/trodden ]; then
        git clone "$TRODDEN_GIT_URL" /tmp/trodden
        (cd /tmp/trodden && git checkout "$TRODDEN_REF" && .ci/build)
        install -D /tmp/trodden/build/trodden .trodden/bin/trodden
      fi
  # Install your agent's dependencies here.
  - bash: .trodden/bin/trodden ci --replay --report junit --report html
  - task: PublishTestResults@2
    condition: succeededOrFailed()
    inputs:
      testResultsFormat: JUnit
      testResultsFiles: .trodden/reports/junit.xml
  - publish: .trodden/reports
    artifact: trodden-report
    condition: succeededOrFailed()
