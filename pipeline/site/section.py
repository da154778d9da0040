"""What every part of the site file has in common."""

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, fields: object) -> object:
        """A setting that is left blank keeps its default. Any other blank key is a slip, such as `{district:1}`."""
        if not isinstance(fields, dict):
            return fields
        settings = {field.alias or name for name, field in cls.model_fields.items()}
        return {name: value for name, value in fields.items() if value != "" or name not in settings}
