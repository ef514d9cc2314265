"""A gate's rules, from wvbench.toml, pyproject.toml or arguments."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictFloat, TypeAdapter, ValidationError

from wvbench.catalog import built_in, groups
from wvbench.core.errors import WvbenchError, first_problem, unknown
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath
from wvbench.io.settings import Strict, read_toml

EVERY_SUITE = "*"
_BY_SUITE = ("min_coverage", "margin", "coverage_margin")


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
    significance: float = Field(default=0.001, gt=0, le=1)
    """Shared between the checked suites. At 0.05, one retrained model in ten fails by luck."""

    def overridden(self, other: "Rules") -> "Rules":
        """These rules and the other's. Its single values win, as does its limit for every suite."""
        changes = {name: getattr(other, name) for name in other.model_fields_set}
        for name, value in changes.items():
            if name == "suites":
                changes[name] = [*self.suites, *value]
            elif name == "min" or (name in _BY_SUITE and EVERY_SUITE not in value):
                changes[name] = getattr(self, name) | value
        return self.model_copy(update=changes)


def find_config() -> Path | None:
    """wvbench.toml in the working folder, or else a pyproject.toml that has a [tool.wvbench] table."""
    own, project = Path("wvbench.toml"), Path("pyproject.toml")
    if own.is_file():
        return own
    return project if project.is_file() and rule_table(project) is not None else None


def rule_table(path: Path) -> dict[str, Any] | None:
    """The whole of a file of rules, or a project file's [tool.wvbench] if it has one."""
    settings = read_toml(path)
    if path.name != "pyproject.toml" and not isinstance(settings.get("tool"), dict):
        return settings
    table = tools.get("wvbench") if isinstance(tools := settings.get("tool"), dict) else None
    return table if isinstance(table, dict) else None


def read_rules(config: StrPath | None) -> Rules:
    """The rules in a file, whose paths start from its own folder."""
    if (path := find_config() if config is None else Path(config)) is None:
        return Rules()
    if (settings := rule_table(path)) is None:
        raise WvbenchError(f"{path}: has no [tool.wvbench] table")
    rules = Rules.checked(settings, path)

    def placed(name: Any) -> Any:
        if not isinstance(name, str) or not name:
            raise WvbenchError(f"{path}: baseline and suites must be names or paths, in quotes")
        is_file = (path.parent / name).exists() and name not in built_in() and name not in groups()
        return path.parent / name if is_file or (Path(name).suffix and ":" not in name) else name

    baseline = None if rules.baseline is None else placed(rules.baseline)
    return rules.model_copy(update={"suites": list(map(placed, rules.suites)), "baseline": baseline})
