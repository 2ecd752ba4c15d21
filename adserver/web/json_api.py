"""JSON in and out, and errors that name their cause."""

from typing import TypeVar

import msgspec
from flask import Response, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

T = TypeVar("T")


class ApiError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


def read_json(decoder: msgspec.json.Decoder[T], max_bytes: int) -> T:
    """Whatever the content type: the tag posts text/plain to spare the browser a preflight."""
    request.max_content_length = max_bytes + 1  # Werkzeug cuts a chunked body at its limit in silence
    try:
        body = request.get_data()
        if len(body) > max_bytes:
            raise RequestEntityTooLarge
        return decoder.decode(body)
    except RequestEntityTooLarge:
        raise ApiError(413, "body_too_large", f"The body is over the limit of {max_bytes:,} bytes") from None
    except msgspec.ValidationError as error:
        raise ApiError(400, "invalid_request", str(error)) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ApiError(400, "malformed_json", f"The body is not valid JSON: {error}") from None


def json_response(value: object, status: int = 200) -> Response:
    headers = (("Access-Control-Allow-Origin", "*"), ("Cache-Control", "no-store"))
    body = msgspec.json.encode(value)
    # Passed through, the body reaches Granian as a list, which it sends at once instead of streaming it.
    return Response(body, status, headers, content_type="application/json", direct_passthrough=True)


def api_error_response(error: ApiError) -> Response:
    return json_response({"error": {"code": error.code, "message": str(error)}}, error.status)


def http_error_response(error: HTTPException) -> Response:
    code = error.name.lower().replace(" ", "_")
    response = api_error_response(ApiError(error.code or 500, code, error.description or error.name))
    response.headers.extend((name, value) for name, value in error.get_headers() if name == "Allow")
    return response
