"""The events of a small refund desk, which several test files script their agent with."""

from harness import call, output


def refund(amount=49, *, verify=True, **more_args):
    check = [call("verify_identity", {"user": "u_77"})] if verify else []
    return [
        call("get_order", {"order": "12345"}),
        *check,
        call("issue_refund", {"order": "12345", "amount": amount} | more_args),
        output("Done."),
    ]


def with_extra_read(events):
    return [call("get_user", {"user": "u_77"}), *events]


def declare(project, *case_ids, **settings):
    project.configure(suite="desk", cases=[{"id": name, "input": name} for name in case_ids], **settings)
    for name in case_ids:
        project.script(name, *refund())


def record(project, *case_ids, runs=1, **settings):
    declare(project, *case_ids, **settings)
    return project.trodden("record", "--runs", runs)
