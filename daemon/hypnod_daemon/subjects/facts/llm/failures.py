"""The ways in which asking the LLM fails. Each message is a sentence, free of users' text."""


class NoAnswer(Exception):
    """The LLM gave nothing to use."""

    def __init__(self, cause: str, *, may_be_billed: bool = False) -> None:
        super().__init__(cause)
        self.may_be_billed = may_be_billed


class Unusable(NoAnswer):
    """A failure that the text itself may have caused, so that another text may succeed."""
