"""A gate's rules, from wvbench.toml, pyproject.toml or arguments."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictFloat

from wvbench.catalog import built_in, groups
from wvbench.core.errors import WvbenchError
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath
from wvbench.io.settings import Strict, read_toml

EVERY_SUITE = "*"
_BY_SUITE = ("min_coverage", "margin", "coverage_margin")


def _on_scale(value: float) -> float:
    if not 0 <= value <= 1:
        hint = f"; did you mean {value / 100:g}?" if 1 < value <= 100 else ""
        raise ValueError(f"{value:g} is not on the scale of 0 to 1{hint}")
    return value


def _by_suite(value: Any) -> Any:
    return value if isinstance(value, Mapping) else {EVERY_SUITE: value}


def _as_protocol(value: Any) -> Any:
    if isinstance(value, Protocol):
        return value
    table = value if isinstance(value, Mapping) else {"preset": value}
    fields = {key.replace("-", "_"): setting for key, setting in table.items()}
    try:
        return Protocol.preset(str(fields.pop("preset", "default")), **fields)
    except WvbenchError as error:
        raise ValueError(str(error)) from error


BySuite = Annotated[dict[str, Annotated[StrictFloat, AfterValidator(_on_scale)]], BeforeValidator(_by_suite)]


class Rules(Strict):
    min: dict[str, StrictFloat] = Field(default_factory=dict)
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

    def adding(self, **given: Any) -> "Rules":
        """With those given that are not None. Their single values win, as does a limit for every suite."""
        other = Rules.checked(
            {name: value for name, value in given.items() if value is not None}, "gate rules"
        )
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
