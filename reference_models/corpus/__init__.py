"""From text to the word ids that one run trains on: `cleaning`, then `encoding`, then `selection`."""
