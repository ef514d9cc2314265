"""What each output option writes, and the check of all of a command's outputs against all that it reads."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from wvbench.io.outputs import REPORT_MARK, Kind, Output, check_outputs, json_kind, text_kind


def _is_result(path: Path) -> bool:
    from wvbench.results import Result

    return Result.found_at(path)


def _takes_summary(path: Path) -> object:
    """A CI server's summary file has no extension, and other steps may have written to it."""
    from wvbench.formats import holds_vectors

    if path.suffix.lower() in ("", ".md", ".markdown"):
        return "\0" not in path.read_text("utf-8") and not holds_vectors(path) and not _is_result(path)
    return text_kind("a summary", r"(?m)^Protocol: .*\|case:").found_at(path)


_KINDS = {
    "report": text_kind("a report", REPORT_MARK),
    "csv": text_kind("a CSV table of scores", r"\A.*,protocol\r?\n"),
    "markdown": text_kind("a Markdown table of scores", r"\A.*\n\n(\|.*\n)+\n.*Protocol: .*\s*\Z"),
    "latex": text_kind("a LaTeX table of scores", r"\A% Needs \\usepackage\{booktabs(?s:.*)Protocol: "),
    "junit": text_kind("a gate's JUnit file", r'\A<\?xml.*\n<testsuites .*\n *<testsuite .*name="wvbench '),
    "summary": Kind("a Markdown file to add to", _takes_summary),
}
_JSON_KINDS = {
    "evaluate": Kind("a saved result", _is_result),
    "compare": json_kind("a saved comparison", "order", "pairs"),
    "gate": json_kind("a gate's checks", "passed", "checks"),
    "diagnose": json_kind("a saved diagnosis", "verdict", "findings"),
    "diff": json_kind("a saved diff", "added", "lost", "scrambled"),
    "shrink": json_kind("a saved list of variants", "variants", "chosen"),
    "trend": json_kind("a saved trend", "verdict", "versions"),
}
OPTIONS = {*_KINDS, "json", "output", "out"}
"""The parameters that name an output, in any command. Every other path is an input."""


def check(command: str, values: Mapping[str, Any]) -> None:
    """`values` are the command's arguments and options, by name."""
    if outputs := list(_outputs(command, values)):
        from wvbench.cli.inputs import Inputs

        inputs = Inputs({name: values[name] for name in values.keys() - OPTIONS}, outputs)
        check_outputs(outputs, inputs.read(), nearby=inputs.nearby(), force=values["force"])


def _outputs(command: str, values: Mapping[str, Any]) -> Iterator[Output]:
    for option, path in values.items():
        if option not in OPTIONS or path is None:
            continue
        if option == "output":
            from wvbench.formats.outputs import vector_outputs

            yield from vector_outputs(path, values.get("to"), values.get("source") or values.get("vectors"))
        elif option == "out":
            from wvbench.running.store import FOLDER

            yield Output(path, FOLDER)
        else:
            yield Output(Path(path), _JSON_KINDS[command] if option == "json" else _KINDS[option])
