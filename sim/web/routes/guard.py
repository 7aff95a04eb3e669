"""What every request passes through: a cap on its size, and headers that keep the page to itself."""

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sim.web.play.limits import MAX_ANSWERS_BYTES, MAX_BODY_BYTES

_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *_HEADERS]
            await send(message)

        # The body is counted as it comes, because a declared length may be absent or false.
        body, more = b"", True
        limit = MAX_ANSWERS_BYTES if scope["path"] == "/api/submit" else MAX_BODY_BYTES
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body, more = body + message.get("body", b""), message.get("more_body", False)
            if len(body) > limit:
                refusal = {"error": "large", "message": f"A request may have at most {limit:,} bytes."}
                return await JSONResponse(refusal, 413)(scope, receive, send_with_headers)
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, receive_again, send_with_headers)
