"""Results of earlier schemas, brought up to date as they are loaded."""

from typing import Any

from wvbench.tasks import registry
from wvbench.tasks.packing import unpack

SCHEMA = 2


def migrated(saved: dict[str, Any]) -> dict[str, Any]:
    if saved["schema"] == 1:
        for scores in saved["suites"].values():
            _suite_from_schema_1(scores, saved["protocol"])
    return saved | {"schema": SCHEMA}


def _suite_from_schema_1(scores: dict[str, Any], protocol: dict[str, Any]) -> None:
    if not (items := scores.get("items")):
        return
    task = registry.named(scores["data"]["task"])
    scores["options"] = task.Options.model_validate(protocol).model_dump()
    scores["scale"] = task.metric(scores["metric"])
    if items["kind"] != "sentences":  # schema 1 kept no count of a probe's training sentences
        scores["data"]["items"] = scores["total"] + scores["removed"]
    else:
        items["chance"] = scores["metrics"]["majority"] or 0.0
    if items["kind"] == "analogies":
        items["correct"] = dict(zip(["3cosadd", "3cosmul"], unpack(items["correct"]), strict=True))
