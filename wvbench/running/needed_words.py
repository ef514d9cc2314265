"""The words that suites look up, for people who embed them elsewhere."""

from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import phrase_words
from wvbench.running.run import Run, Suites
from wvbench.tasks import registry


def needed_words(suites: Suites = None, *, whole_texts: bool = False) -> list[str]:
    """Every word that the suites look up, once each and as they spell it.

    A term of several words is followed by those words, which `--phrases mean` averages.

    Args:
        suites: Names, groups or paths, or what `load_suites` gave. By default, the five default suites.
        whole_texts: List what an encoder is given instead: whole terms, and sentences in place of tokens.
    """
    needed: list[str] = []
    for suite in Run.of(suites, None).loaded_suites:
        if suite.problem:
            raise WvbenchError(f"{suite.name}: {suite.problem}")
        task = registry.named(suite.about.task)
        if whole_texts:
            needed += task.texts(suite.data) or task.words(suite.data)
        else:
            needed += [word for term in task.words(suite.data) for word in (term, *phrase_words(term))]
    return list(dict.fromkeys(needed))
