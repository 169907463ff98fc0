"""Adapters for agent frameworks. Each module imports its framework only when it is used.

An adapter makes each run of the framework a case. Inside ``record``, a worker, a declared case or a
pytest test, it adds the run's steps to that case.
"""
