"""Results as terminal tables, pages, charts and JUnit files."""
