from pathlib import Path
from typing import Annotated

from wvbench.cli.flags import file_option

BASELINES = ["baseline:skipgram", "baseline:cbow", "baseline:random"]


def run(
    report: Annotated[Path, file_option("The page to write; wvbench-demo.html.")] = Path("wvbench-demo.html"),
) -> None:
    """Rank the three bundled baselines, offline, and write a report."""
    from wvbench.analysis.compare import Comparison
    from wvbench.render.blocks import Line
    from wvbench.render.terminal import show
    from wvbench.reporting import Report
    from wvbench.running.batch import score_all
    from wvbench.running.naming import gather
    from wvbench.running.run import Run

    page = Report(report)
    batch = score_all(gather(BASELINES, {}), Run(extract=page.words)).complete()
    comparison = Comparison(batch.results)
    show(comparison.view())
    page.write(comparison, batch.extracts)
    show(
        [
            Line(),
            Line(
                f"Wrote {report}. To score your own vectors, run: wvbench evaluate FILE --report report.html"
            ),
        ]
    )
