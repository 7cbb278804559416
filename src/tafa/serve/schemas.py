"""The shapes of the API's requests and answers, for its OpenAPI description."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Label = str | bool | int | float


class Step(BaseModel):
    done: bool = Field(description="Whether there is nothing left to order.")
    order: list[str] = Field(description="What to order now, less the results that are in.")
    prediction: Label = Field(description="The answer from what is known so far.")
    probabilities: dict[str, float] | None = Field(description="By class; null for a number.")
    interval: tuple[float, float] | None = Field(description="For a number, its 90% interval.")
    cost: float = Field(description="Of the results so far, with the fees of their panels.")
    reason: str = Field(description="Why it asks for these tests, or why it has stopped.")
    features: list[str] = Field(description="What has been paid for, in order.")
    remarks: list[str] = Field(description="Doubts about values that were accepted.")
    model: str


class Problem(BaseModel):
    code: str = Field(description="The kind of error, such as unknown_level or wrong_unit.")
    feature: str | None = Field(description="The one at fault, if there is one.")
    cause: str
    message: str = Field(description="The feature and the cause in one sentence.")


class Panel(BaseModel):
    name: str
    fee: float = Field(description="It is paid once, with the first member that is bought.")


class Feature(BaseModel):
    name: str
    question: str | None = Field(description="Its wording in the price file.")
    kind: Literal["category", "number", "date", "time", "duration"]
    levels: list[str]
    takes_other_levels: bool = Field(description="Whether any other text counts as a rare level.")
    unit: str | None
    usual: tuple[float, float] | tuple[str, str] | None = Field(description="Its usual range.")
    hint: str | None = Field(description="The usual values in words.")
    price: float
    panel: Panel | None
    requires: list[str]


class Description(BaseModel):
    model: str = Field(description="The name by which a request can insist on this model.")
    target: str | None
    classes: list[Label] = Field(description="It is empty if the target is a number.")
    further_answers: list[str]
    max_rounds: int | None
    max_cost: float | None
    features: list[Feature]


class Health(BaseModel):
    status: Literal["ok"]
    model: str


def request_body(features: list[dict[str, Any]]) -> dict[str, Any]:
    """Describe a request for a step, with this model's own features."""
    values = {
        "type": "object",
        "properties": {feature["name"]: _value(feature) for feature in features},
        "additionalProperties": False,
    }
    names = {"type": "array", "items": {"enum": [feature["name"] for feature in features]}}
    properties = {
        "results": values
        | {"description": "Each is paid for. Null is a test that came back empty."},
        "known": values | {"description": "Values that were there from the start, and are free."},
        "unavailable": names | {"description": "The tests that this case cannot have."},
        "model": {"type": "string", "description": "The model that the case began with."},
    }
    schema = {"type": "object", "properties": properties, "required": ["results"]}
    content = {"schema": schema | {"additionalProperties": False}, "example": {"results": {}}}
    return {"required": True, "content": {"application/json": content}}


def _value(feature: dict[str, Any]) -> dict[str, Any]:
    if feature["kind"] != "category":
        return {"type": ["number", "string", "null"], "description": f"Usually {feature['hint']}."}
    if feature["takes_other_levels"]:
        return {"type": ["string", "null"], "examples": feature["levels"]}
    return {"enum": [*feature["levels"], None]}
