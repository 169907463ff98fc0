# Add to .gitlab-ci.yml. Set the variable TRODDEN_GIT_URL to your copy of trodden.
agent:
  image: python:3.12-bookworm
  variables:
    TRODDEN_REF: main # Name a tag or a commit: the cache lasts until this changes.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  cache:
    key: trodden-$TRODDEN_REF
    paths: [.trodden/bin]
    when: always
  script:
    - |
      if [ ! -x .trodden/bin/trodden ]; then
        git clone "$TRODDEN_GIT_URL" /tmp/trodden
        (cd /tmp/trodden && git checkout "$TRODDEN_REF" && .ci/build)
        install -D /tmp/trodden/build/trodden .trodden/bin/trodden
      fi
    # Install your agent's dependencies here.
    - .trodden/bin/trodden ci --replay --report junit --report html
  artifacts:
    when: always
    paths: [.trodden/reports]
    reports:
      junit: .trodden/reports/junit.xml
