- id: trodden
  name: trodden
  description: Runs the cases that the staged files affect, in replay where recorded. Needs trodden on PATH.
  entry: trodden hook run
  language: system
  pass_filenames: false
  always_run: true  # pre-commit leaves out deleted files, and trodden counts them.
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
