"""A gate's rules, from wvbench.toml, pyproject.toml or arguments."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictFloat

from wvbench.catalog import built_in, groups
from wvbench.core.errors import WvbenchError, warn
from wvbench.core.protocol import Protocol
from wvbench.io.files import StrPath
from wvbench.io.settings import Strict, read_toml

EVERY_SUITE = "*"
SIGNIFICANCE = 0.001
_OWN_FILE, _PROJECT_FILE = Path("wvbench.toml"), Path("pyproject.toml")
_MARGINS = ("margin", "coverage_margin")
VOCABULARY_LIMITS = ("max_lost", "max_zeroed", "max_scrambled")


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


Share = Annotated[StrictFloat, AfterValidator(_on_scale)]
BySuite = Annotated[dict[str, Share], BeforeValidator(_by_suite)]


def for_suite(limits: Mapping[str, float], suite: str) -> float | None:
    return limits.get(suite, limits.get(EVERY_SUITE))


class Rules(Strict):
    min: dict[str, StrictFloat] = Field(default_factory=dict)
    """Floors, by `suite` or `suite:metric`."""
    max: dict[str, StrictFloat] = Field(default_factory=dict)
    """Caps, likewise."""
    min_coverage: BySuite = Field(default_factory=dict)
    baseline: Any = None
    suites: list[Any] = Field(default_factory=list)
    heldout: Any = None
    protocol: Annotated[Protocol | None, BeforeValidator(_as_protocol)] = None
    margin: BySuite = Field(default_factory=dict)
    """The drop from the baseline that is let pass, for every suite or by suite."""
    coverage_margin: BySuite = Field(default_factory=dict)
    significance: float = Field(default=SIGNIFICANCE, gt=0, le=1)
    """Shared between the checked suites. At 0.05, one retrained model in ten fails by luck."""
    max_lost: Share = 0.07
    """A retrain on newer text replaces about 4% of the words, and must pass. Losing 10% must fail."""
    max_zeroed: Share = 0.005
    max_scrambled: Share = 0.005
    new_model: StrictBool = False

    def needing_baseline(self) -> list[str]:
        """The rules that were given and that only a baseline brings into play."""
        return [name for name in (*_MARGINS, *VOCABULARY_LIMITS) if name in self.model_fields_set]

    def adding(self, **given: Any) -> "Rules":
        """With those given that are not None. Floors, caps and suites add up, and the others replace."""
        other = Rules.checked(
            {name: value for name, value in given.items() if value is not None}, "gate rules"
        )
        changes = {name: getattr(other, name) for name in other.model_fields_set}
        for name, value in changes.items():
            if name == "suites":
                changes[name] = [*self.suites, *value]
            elif name in ("min", "max", "min_coverage"):
                changes[name] = _strictest([getattr(self, name), value], is_cap=name == "max")
            elif name in _MARGINS and EVERY_SUITE not in value:
                changes[name] = getattr(self, name) | value
        return self.model_copy(update=changes)


def _strictest(sources: list[dict[str, float]], is_cap: bool) -> dict[str, float]:
    strictest = min if is_cap else max
    return {
        key: strictest(limit for limits in sources if (limit := for_suite(limits, key)) is not None)
        for source in sources
        for key in source
    }


def find_config() -> Path | None:
    """wvbench.toml in the working folder, or else a pyproject.toml that has a [tool.wvbench] table."""
    if _OWN_FILE.is_file():
        return _OWN_FILE
    return _PROJECT_FILE if _PROJECT_FILE.is_file() and rule_table(_PROJECT_FILE) is not None else None


def rule_table(path: Path) -> dict[str, Any] | None:
    """A file's [tool.wvbench], or else all that is outside its [tool] tables. None if it holds no rules."""
    settings = read_toml(path)
    tools = settings.pop("tool") if isinstance(settings.get("tool"), dict) else {}
    is_own = path.name == _OWN_FILE.name
    outside = [key for key in settings if is_own or key.replace("-", "_") in Rules.model_fields]
    if "wvbench" not in tools and path.name != _PROJECT_FILE.name:
        return settings if outside or is_own or not tools else None
    if outside:
        raise WvbenchError(
            f"{path}: {outside[0]!r} is outside [tool.wvbench], where this file's rules belong"
        )
    if not isinstance(table := tools.get("wvbench"), dict | None):
        raise WvbenchError(f"{path}: tool.wvbench must be one table")
    return table


def _refuse_two_spellings(settings: dict[str, Any], path: Path) -> None:
    for key in settings:
        if "-" in key and (other := key.replace("-", "_")) in settings:
            raise WvbenchError(f"{path}: has both {key} and {other}, which are one rule; keep one")


def read_rules(config: StrPath | None) -> Rules:
    """The rules in a file, whose paths start from its own folder."""
    if (path := find_config() if config is None else Path(config)) is None:
        return Rules()
    if (settings := rule_table(path)) is None:
        raise WvbenchError(f"{path}: has no [tool.wvbench] table")
    _refuse_two_spellings(settings, path)
    rules = Rules.checked(settings, path)
    if config is None and path == _OWN_FILE and _PROJECT_FILE.is_file():
        with suppress(WvbenchError):  # a fault in a file that is not used stops nothing
            if rule_table(_PROJECT_FILE):
                warn(f"the rules in {_PROJECT_FILE} do not apply, as {_OWN_FILE} comes first")

    def placed(name: Any) -> Any:
        if not isinstance(name, str) or not name:
            raise WvbenchError(f"{path}: baseline, heldout and suites must be names or paths, in quotes")
        is_file = (path.parent / name).exists() and name not in built_in() and name not in groups()
        return path.parent / name if is_file or (Path(name).suffix and ":" not in name) else name

    baseline = None if rules.baseline is None else placed(rules.baseline)
    texts = [rules.heldout] if isinstance(rules.heldout, str) else rules.heldout
    if not isinstance(texts, list | None):
        raise WvbenchError(f"{path}: heldout must be a path or a list of paths")
    heldout = list(map(placed, texts)) if texts else None
    return rules.model_copy(
        update={"suites": list(map(placed, rules.suites)), "baseline": baseline, "heldout": heldout}
    )
