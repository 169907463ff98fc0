# Save as .circleci/config.yml. Set the variable TRODDEN_GIT_URL to your copy of trodden.
version: 2.1

parameters:
  trodden-ref:
    type: string
    default: main # Name a tag or a commit: the cache lasts until this changes.

jobs:
  agent:
    docker:
      - image: python:3.12-bookworm
    environment:
      TRODDEN_REF: << pipeline.parameters.trodden-ref >>
    steps:
      - checkout
      - restore_cache:
          key: trodden-<< pipeline.parameters.trodden-ref >>-{{ arch }}
      - run:
          name: Build trodden
          command: |
            if [ ! -x .trodden/bin/trodden ]; then
              git clone "$TRODDEN_GIT_URL" /tmp/trodden
              (cd /tmp/trodden && git checkout "$TRODDEN_REF" && .ci/build)
              install -D /tmp/trodden/build/trodden .trodden/bin/trodden
            fi
      - save_cache:
          key: trodden-<< pipeline.parameters.trodden-ref >>-{{ arch }}
          paths: [.trodden/bin]
      # Install your agent's dependencies here.
      - run: .trodden/bin/trodden ci --replay --report junit --report html
      - store_test_results:
          path: .trodden/reports/junit.xml
      - store_artifacts:
          path: .trodden/reports

workflows:
  test:
    jobs: [agent]
