"""Prints one closing count for several JUnit files."""

import sys
from collections import Counter
from xml.etree import ElementTree

counts = Counter()
for path in sys.argv[1:]:
    for case in ElementTree.parse(path).iter("testcase"):
        marks = {child.tag for child in case}
        counts[
            "failed" if marks & {"failure", "error"} else "skipped" if "skipped" in marks else "passed"
        ] += 1
print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
