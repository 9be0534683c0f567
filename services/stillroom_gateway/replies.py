from pydantic import BaseModel
from starlette.responses import Response


def reply(model: BaseModel, status: int = 200) -> Response:
    """A model as JSON, without the second validation that FastAPI would give it."""
    return Response(model.__pydantic_serializer__.to_json(model), status, media_type="application/json")
