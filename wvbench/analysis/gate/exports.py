"""A gate's checks for a CI server: a Markdown summary, and JUnit XML."""

from xml.etree import ElementTree

from wvbench.analysis.gate.report import GateReport
from wvbench.core.errors import printable
from wvbench.render import text
from wvbench.render.exports import markdown_table


def gate_markdown(report: GateReport) -> str:
    paragraphs = [
        f"### {text.markdown(report.verdict)}",
        *map(text.markdown, report.advice),
        markdown_table(report.table()).rstrip(),
        *map(text.markdown, report.notices),
        f"Protocol: {text.markdown(report.result.protocol.signature)}",
    ]
    return "\n\n".join(paragraphs) + "\n"


def gate_junit(report: GateReport) -> str:
    counts = {
        "tests": str(len(report.checks)),
        "failures": str(sum(not check.passed for check in report.checks)),
        "errors": "0",
        "time": f"{report.seconds:.3f}",
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(
        root, "testsuite", counts, name=printable(f"wvbench {report.result.model.name}")
    )
    for check in report.checks:
        names = {
            "classname": printable(f"wvbench.{check.suite}"),
            "name": printable(f"{check.suite} {check.rule}"),
            "time": f"{report.seconds / len(report.checks):.3f}",  # the checks share one scoring run
        }
        case, line = ElementTree.SubElement(suite, "testcase", names), printable(str(check))
        outcome = ("system-out", {}) if check.passed else ("failure", {"message": line})
        ElementTree.SubElement(case, *outcome).text = line
    if remarks := [*report.advice, *report.notices]:
        ElementTree.SubElement(suite, "system-out").text = "\n".join(map(printable, remarks))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
