"""The flags that set the protocol's fields."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from wvbench.cli.flags import in_panel, split_setting
from wvbench.core import choices

if TYPE_CHECKING:
    from wvbench.core.protocol import Protocol


_protocol = in_panel("Protocol (each flag changes one field of the preset)", show_default=False)


@dataclass(frozen=True)
class LookupFlags:
    """The part of the protocol that decides which vector a word gets, and which may be an answer."""

    protocol: Annotated[str | None, _protocol("The preset: default or gensim.", metavar="PRESET")] = None
    case: Annotated[choices.Case | None, _protocol("Which spelling a word gets.")] = None
    row_limit: Annotated[int | None, _protocol("Use only the first N rows; 0 for all.", metavar="N")] = None
    unseen: Annotated[choices.Unseen | None, _protocol("Words that a subword model has not stored.")] = None
    strip_prefix: Annotated[str | None, _protocol("Use the keys with this prefix, as in /c/en/cat.")] = None
    strip_tag: Annotated[str | None, _protocol("Drop a tag after this separator: _ for cat_NOUN.")] = None
    joiner: Annotated[str | None, _protocol("What joins the words of a phrase in the keys.")] = None
    phrases: Annotated[
        choices.Phrases | None, _protocol("Whether a missing term of several words gets their mean.")
    ] = None
    analogy_inputs: Annotated[
        choices.AnalogyInputs | None, _protocol("Whether an input can be the answer.")
    ] = None
    epsilon: Annotated[float | None, _protocol("The constant in 3CosMul's denominator.")] = None
    task_option: Annotated[
        list[str] | None, _protocol("An option of a plugin's task.", metavar="KEY=VALUE")
    ] = None

    def over(self, base: "Protocol | None") -> "Protocol | None":
        """`base` with the fields that the flags change. A preset replaces it."""
        from wvbench.core.protocol import Protocol

        changes = {name: value for name, value in vars(self).items() if value is not None}
        if "protocol" in changes:
            base = Protocol.preset(changes.pop("protocol"))
        if options := changes.pop("task_option", None):
            named = {name.replace("-", "_"): value for name, value in map(split_setting, options)}
            changes["options"] = (base.options if base else {}) | named
        return dataclasses.replace(base or Protocol(), **changes) if changes else base

    def build(self) -> "Protocol":
        from wvbench.core.protocol import as_protocol

        return as_protocol(self.over(None))


@dataclass(frozen=True)
class ProtocolFlags(LookupFlags):
    uncovered: Annotated[choices.Uncovered | None, _protocol("How uncovered items are scored.")] = None
    identical_pairs: Annotated[choices.Keeping | None, _protocol("Pairs such as (tiger, tiger).")] = None
    unanswerable: Annotated[
        choices.Keeping | None, _protocol("Questions whose every answer is an input.")
    ] = None
    analogy_answer: Annotated[choices.AnalogyAnswer | None, _protocol("Whether a case variant is right.")] = (
        None
    )
    resamples: Annotated[int | None, _protocol("Bootstrap resamples; 1000 in both presets.")] = None
    seed: Annotated[int | None, _protocol("The seed of the bootstrap, probes and random vectors.")] = None
    seeds: Annotated[int | None, _protocol("How many times each probe is trained; 5 in both presets.")] = None
