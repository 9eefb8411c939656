"""What every section of the config is made of."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Item = TypeVar("Item")
AnyNumberOf = Annotated[list[Item], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
OneOrMore = Annotated[AnyNumberOf[Item], Field(min_length=1)]
TypedPath = Annotated[Path, BeforeValidator(lambda path: path.replace("\\", "/") if isinstance(path, str) else path)]


class ConfigSection(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, given: Any) -> Any:
        """A key with nothing after it, as when its entries are commented out, takes its default."""
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}
