"""Which suites fit a model, going by the script of its words."""

from collections import Counter
from collections.abc import Collection

from wvbench.catalog import built_in
from wvbench.core.scripts import script_of
from wvbench.render.figures import listed

_LANGUAGES = {
    "Arabic": ("ar", "fa"),
    "Cyrillic": ("ru",),
    "Han": ("zh", "yue"),
    "Hangul": ("ko",),
    "Hebrew": ("he",),
    "Kana": ("ja",),
}
"""The other built-in suites are in Latin script."""
_KANA_IN_JAPANESE = 0.1  # most Japanese words may start with a Han character
_OWN_TEXT = "score it with --heldout FILE, on text or sequences of your own that were left out of training"


def are_ids(keys: list[str]) -> bool:
    return sum(any(map(str.isdigit, key)) for key in keys) > len(keys) / 2


def main_script(keys: list[str]) -> str | None:
    scripts = Counter(filter(None, map(script_of, keys)))
    if scripts["Kana"] > _KANA_IN_JAPANESE * len(keys):
        return "Kana"
    return max(scripts, key=scripts.__getitem__, default=None)


def suites_to_try(keys: list[str], tried: Collection[str]) -> str:
    script = main_script(keys)
    if are_ids(keys) or script is None:
        return f"No built-in suite fits ids, so {_OWN_TEXT}."
    untried = {name: suite.language for name, suite in built_in().items() if name not in tried}
    if script == "Latin":
        elsewhere = {"en", *(code for codes in _LANGUAGES.values() for code in codes)}
        codes = sorted(set(filter(None, untried.values())) - elsewhere)
        return (
            "Check that the keys are words in the suites' language. `wvbench suites --language CODE` lists "
            f"suites in {', '.join(codes)}. For another language or domain, {_OWN_TEXT}."
        )
    by_language = [
        f"{' '.join(f'--suite {name}' for name in names)} ({code})"
        for code in _LANGUAGES.get(script, ())
        if (names := [name for name, language in untried.items() if language == code])
    ]
    if not by_language:
        return f"Its words are in {script} script, which no further built-in suite is, so {_OWN_TEXT}."
    return f"Its words are in {script} script: try {listed(by_language)}. If none fits, {_OWN_TEXT}."
