import subprocess
import sys

WITHOUT_TORCH = """
import sys
from wvbench.cli import main
try:
    main(["demo"])
finally:
    assert "torch" not in sys.modules
"""


def test_the_demo_ranks_the_baselines_without_torch(tmp_path):
    run = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert "unreliable" in run.stdout
    html = (tmp_path / "wvbench-demo.html").read_text(encoding="utf-8")
    assert html.index("baseline:skipgram") < html.index("baseline:random")
    assert "baseline:cbow" in html
