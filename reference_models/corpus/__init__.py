"""From text to an array of word ids: `reading`, then `cleaning`, then `encoding`."""
