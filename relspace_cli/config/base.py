"""What every section of the config shares."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    WrapValidator,
    model_validator,
)

from relspace_cli.errors import quote, suggestion


class ConfigSection(BaseModel):
    """A mapping in the config. An unknown key is an error that suggests the nearest one."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if given is None:  # a heading with nothing under it
            return {}
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in known:
                    raise ValueError(f"unknown key {quote(key)}. {suggestion(key, known)}")
        return given


def expecting(description: str) -> WrapValidator:
    """For a key with several forms: one message, in place of a complaint about each form."""

    def check(value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(f"{quote(value)} is not allowed. Write {description}.") from None

    return WrapValidator(check)


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str | int | float) else value


# A list of names or values, where a single one needs no brackets.
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
