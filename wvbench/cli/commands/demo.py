from pathlib import Path
from typing import Annotated

from wvbench.cli.flags import file_option

BASELINES = ["baseline:skipgram", "baseline:cbow", "baseline:random"]


def run(
    report: Annotated[Path, file_option("The page to write; wvbench-demo.html.")] = Path("wvbench-demo.html"),
) -> None:
    """Rank the three bundled baselines, offline, and write a report."""
    from wvbench.analysis.comparison import Comparison
    from wvbench.render.leaderboard import comparison_view
    from wvbench.render.terminal import plain, show
    from wvbench.reporting import Report
    from wvbench.running.inputs import Scoring, gather

    page = Report(report)
    scoring = Scoring(extract=page.words)
    comparison = Comparison(scoring.all_results(gather(BASELINES)))
    show(comparison_view(comparison))
    page.write(comparison, scoring.extracts)
    print()
    show(plain(f"Wrote {report}. To score your own vectors, run: wvbench evaluate FILE --report report.html"))
