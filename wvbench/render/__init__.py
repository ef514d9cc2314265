"""Plain data laid out for the terminal, for files and as charts. It knows nothing of tasks or results."""
