"""A task for wvbench: is a word closer to its synonym than to a decoy?"""

import numpy as np

from wvbench.tasks import Lookup, MeanOutcomes, Metric, Mistakes, Role, SuiteResult, Table, Task, TaskOptions


class ChoiceOptions(TaskOptions):
    least_gap: float = 0.0
    """How much closer the synonym must be. Set it with `--task-option least-gap=0.1`."""


class Choice(Task):
    name = "choice"
    roles = {"word": Role(), "synonym": Role(), "decoy": Role("distractor")}
    metrics = {"accuracy": Metric(label="accuracy", margin=0.05), "gap": Metric(label="gap", low=-2, high=2)}
    Options = ChoiceOptions

    def score(self, data: list[dict[str, str]], lookup: Lookup, options: ChoiceOptions) -> SuiteResult:
        words, inputs = np.unique([[row[role] for row in data] for role in self.roles], return_inverse=True)
        inputs = inputs.reshape(3, -1)
        found = lookup.find(words.tolist())
        word, synonym, decoy = found.unit_vectors[inputs]
        gap = (word * (synonym - decoy)).sum(axis=1)
        items = MeanOutcomes(
            words=words.tolist(),
            sources=found.sources,
            inputs=inputs,
            values=gap > options.least_gap,
            is_covered=found.covered[inputs].all(axis=0),
            chance=0.5,
        )
        return items.summary("accuracy", lookup.protocol, gap=gap)

    def mistakes(self, suite: str, scores: SuiteResult, count: int) -> Mistakes:
        items = scores.items
        wrong = items.inputs.T[items.covered & (items.values == 0)]
        rows = [[items.words[word] for word in question] for question in wrong[:count]]
        return Mistakes(Table(f"Decoys chosen on {suite}", list(self.roles), rows))
