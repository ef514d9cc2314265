"""A gate's rules, from wvbench.toml, pyproject.toml or arguments."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictFloat, TypeAdapter, ValidationError

from wvbench.errors import WvbenchError, first_problem, unknown
from wvbench.files import StrPath
from wvbench.protocol import Protocol
from wvbench.settings import Strict, read_toml

EVERY_SUITE = "*"


def _on_scale(low: int) -> AfterValidator:
    def check(value: float) -> float:
        if not low <= value <= 1:
            hint = f"; did you mean {value / 100:g}?" if 1 < value <= 100 else ""
            raise ValueError(f"{value:g} is not on the scale of {low} to 1{hint}")
        return value

    return AfterValidator(check)


def _by_suite(value: Any) -> Any:
    return value if isinstance(value, Mapping) else {EVERY_SUITE: value}


def _as_protocol(value: Any) -> Any:
    if isinstance(value, Protocol):
        return value
    fields = (
        {key.replace("-", "_"): it for key, it in value.items()}
        if isinstance(value, Mapping)
        else {"preset": value}
    )
    preset = vars(Protocol.preset(str(fields.pop("preset", "default"))))
    for key in fields.keys() - preset.keys():
        raise ValueError(str(unknown("key", key, ["preset", *preset])))
    try:
        return TypeAdapter(Protocol).validate_python(preset | fields)
    except ValidationError as error:
        raise ValueError(first_problem(error)) from error


Floor = Annotated[StrictFloat, _on_scale(-1)]
BySuite = Annotated[dict[str, Annotated[StrictFloat, _on_scale(0)]], BeforeValidator(_by_suite)]


class Rules(Strict):
    min: dict[str, Floor] = Field(default_factory=dict)
    """Floors, by `suite` or `suite:metric`."""
    min_coverage: BySuite = Field(default_factory=dict)
    baseline: Any = None
    suites: list[Any] = Field(default_factory=list)
    protocol: Annotated[Protocol | None, BeforeValidator(_as_protocol)] = None
    margin: BySuite = Field(default_factory=dict)
    """The drop from the baseline that is let pass, for every suite or by suite."""
    coverage_margin: BySuite = Field(default_factory=dict)
    significance: float = Field(default=0.05, gt=0, le=1)

    def overridden(self, other: "Rules") -> "Rules":
        """These rules with what the other sets. A limit for every suite replaces those by suite."""
        changes = {name: getattr(other, name) for name in other.model_fields_set}
        for name, value in changes.items():
            if name == "min" or (
                name in ("min_coverage", "margin", "coverage_margin") and EVERY_SUITE not in value
            ):
                changes[name] = getattr(self, name) | value
        return self.model_copy(update=changes)


def find_config() -> Path | None:
    """wvbench.toml in the working folder, or else a pyproject.toml that has a [tool.wvbench] table."""
    own, project = Path("wvbench.toml"), Path("pyproject.toml")
    if own.is_file():
        return own
    return project if project.is_file() and "wvbench" in read_toml(project).get("tool", {}) else None


def read_rules(config: StrPath | None) -> Rules:
    """The rules in a file, whose paths start from its own folder."""
    if (path := find_config() if config is None else Path(config)) is None:
        return Rules()
    settings = read_toml(path)
    if path.name == "pyproject.toml" or "tool" in settings:
        settings = settings.get("tool", {}).get("wvbench")
        if not isinstance(settings, dict):
            raise WvbenchError(f"{path}: has no [tool.wvbench] table")
    rules = Rules.checked(settings, path)
    if not all(isinstance(name, str) for name in [rules.baseline or "", *rules.suites]):
        raise WvbenchError(f"{path}: baseline and suites must be names or paths, in quotes")
    suites = [
        path.parent / name if Path(name).suffix or ("/" in name and ":" not in name) else name
        for name in rules.suites
    ]
    is_path = rules.baseline and not rules.baseline.startswith(("hf:", "baseline:"))
    return rules.model_copy(
        update={"suites": suites, "baseline": path.parent / rules.baseline if is_path else rules.baseline}
    )
