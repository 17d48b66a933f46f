"""A condition as a call of the functions that the R and Python exports both define."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from relspace_cli.config.conditions import Condition, number_text
from relspace_cli.rules.mining.exports.texts import labelled_numbers, level_texts, missing_texts
from relspace_cli.runtime.console import printable
from relspace_cli.study.columns import Column


@dataclass(frozen=True)
class Language:
    quoted: Callable[[str], str]
    negation: str
    infinity: str
    vector: str
    mapping: str
    pair: str

    def term(self, condition: Condition, column: Column) -> str:
        if condition.levels and column.kind != "numeric":
            levels = self._list(level_texts(condition, column))
            return f"among({self.quoted(column.name)}, {levels})"
        values = self._values(column)
        if condition.missing is not None:
            return f"{'' if condition.missing else self.negation}absent({values})"
        low = f"-{self.infinity}" if condition.min is None else number_text(condition.min)
        high = self.infinity if condition.max is None else number_text(condition.max)
        return f"between({values}, {low}, {high})"

    def _values(self, column: Column) -> str:
        function, arguments = "numbers", [self.quoted(column.name)]
        if codes := missing_texts(column):
            arguments.append(f"missing={self._list(codes)}")
        if column.kind != "numeric":
            function = "cells"
        elif column.dated:
            function = "dates"
            if column.date_format:
                arguments.append(f"form={self.quoted(column.date_format)}")
        elif column.unit:
            function = "durations"
        else:
            if column.thousands:
                arguments.append(f"thousands={self._list(column.thousands)}")
            if labels := labelled_numbers(column):
                pairs = (self.pair.format(self.quoted(x), number_text(labels[x])) for x in labels)
                arguments.append(f"labels={self.mapping.format(', '.join(pairs))}")
        return f"{function}({', '.join(arguments)})"

    def _list(self, texts: Iterable[str]) -> str:
        return self.vector.format(", ".join(map(self.quoted, texts)))


def _r_string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{printable(escaped)}"'


R = Language(_r_string, "!", "Inf", vector="c({})", mapping="c({})", pair="{} = {}")
PYTHON = Language(repr, "~", "inf", vector="[{}]", mapping="{{{}}}", pair="{}: {}")
