"""The part of a task that reads its suites."""


class Reader:
    name: str
